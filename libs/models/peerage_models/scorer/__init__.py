"""Says what sort of thing a sentence is, with no chat model. Learning and search share it."""
