"""Begins and completes erasures. In between, each other service purges its own data."""
