"""The ingest service: workspaces, peers, sessions, messages, erasure and export."""
