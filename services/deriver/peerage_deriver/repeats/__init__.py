"""Merges conclusions that have nearly the same words, and repairs 0.1.0's wrong merges."""
