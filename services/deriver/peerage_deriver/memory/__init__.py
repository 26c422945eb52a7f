"""Reads and writes conclusions, and the beliefs that hold them."""
