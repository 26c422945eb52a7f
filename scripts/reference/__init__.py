"""The pages that `generate_reference.py` writes."""
