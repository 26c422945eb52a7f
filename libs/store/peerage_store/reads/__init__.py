"""Reads that several services share. Each returns only what its caller may see."""
