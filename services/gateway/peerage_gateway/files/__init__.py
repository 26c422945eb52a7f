"""Turns uploaded files into text, in child processes."""
