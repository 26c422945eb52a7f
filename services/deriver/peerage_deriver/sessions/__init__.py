"""Reads the messages that memory is made from."""
