"""The context service. It runs the index and the embedder, and serves search and briefings."""
