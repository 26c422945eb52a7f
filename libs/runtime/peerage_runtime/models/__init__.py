"""The models that the settings name, and what each workspace may spend on them."""
