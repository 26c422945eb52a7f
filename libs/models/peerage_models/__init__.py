"""Chat models and their providers, the sentence scorer, and token counts."""
