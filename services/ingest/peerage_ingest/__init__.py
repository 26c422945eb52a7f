"""Owns what was said, and relays due work to the bus."""
