"""Qdrant Edge, the index that lives inside the context service's process."""
