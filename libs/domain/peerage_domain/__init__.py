"""Peerage's rules, as pure functions and values."""
