"""Peers, and the merging of two into one."""
