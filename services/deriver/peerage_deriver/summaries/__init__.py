"""Digests of sessions."""
