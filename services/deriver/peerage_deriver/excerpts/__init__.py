"""Memory without a model: what a peer says of themselves, kept as it was said."""
