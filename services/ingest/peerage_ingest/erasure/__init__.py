"""Starts an erasure and ends it. Each other service purges its own data in between."""
