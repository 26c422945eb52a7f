"""Owns what is believed: conclusions, cards and summaries."""
