"""Compares new notes with older ones that extraction was not shown, to replace or merge them."""
