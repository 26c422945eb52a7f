"""Builds briefings, which tell an agent what it should know about a peer for one turn."""
