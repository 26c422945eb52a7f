"""The bus that tells workers of work and watchers of events."""
