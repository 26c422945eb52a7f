"""The Peerage SDK."""
