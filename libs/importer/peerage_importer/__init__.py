"""Reads history from files and writes it through the API, for `peerage import` and the console."""
