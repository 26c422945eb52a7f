"""Puts a question and its evidence to a model, and checks what comes back."""
