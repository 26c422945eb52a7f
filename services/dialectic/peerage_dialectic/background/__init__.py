"""Answers that are worked out in the background and kept."""
