"""Cards and their typed slots."""
