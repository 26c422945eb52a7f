"""Changes to memory: correct, pin, retract and restore, each with a dry run and an undo."""
