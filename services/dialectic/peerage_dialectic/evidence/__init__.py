"""Finds, numbers and words what an answer may draw on."""
