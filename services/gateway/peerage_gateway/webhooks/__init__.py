"""Posts events to the URLs that asked for them."""
