"""Serves conclusions: lists them, explains them, and stores those that users assert."""
