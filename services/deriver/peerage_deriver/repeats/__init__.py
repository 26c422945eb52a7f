"""Links what is said again in nearly the same words, and repairs what 0.1.0 wrongly joined."""
