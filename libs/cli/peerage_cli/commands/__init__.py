"""The commands that fit in one module each. Larger ones have packages of their own."""
