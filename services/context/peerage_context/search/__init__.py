"""Finds messages and conclusions for a query."""
