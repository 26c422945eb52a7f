"""Edits: correct, pin, retract and restore, each with a preview and an undo."""
