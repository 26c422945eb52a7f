"""Honcho's REST API at /v3, as a translation to the RPCs."""
