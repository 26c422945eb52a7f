"""Finds, numbers and formats the evidence that an answer may cite."""
