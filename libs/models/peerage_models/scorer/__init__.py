"""Classifies sentences without a chat model, for excerpts and for search."""
