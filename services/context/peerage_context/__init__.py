"""Owns the index and the embedder; serves search and context."""
