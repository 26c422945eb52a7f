"""Serves and makes RPCs, with their deadlines, errors and TLS."""
