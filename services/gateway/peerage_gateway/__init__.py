"""The one public face: authorization and translation."""
