"""Inferences that a model draws from memory, in the background."""
