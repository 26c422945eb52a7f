"""The briefing: what an agent should know of a peer for one turn. Every view is built from it."""
