"""Checks, stores and reads messages."""
