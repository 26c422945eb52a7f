"""Memory without a model: a peer's own sentences, kept word for word."""
