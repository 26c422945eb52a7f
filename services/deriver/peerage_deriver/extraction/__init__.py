"""A model reads a window of a session and writes notes; code checks them."""
