"""`peerage init`: chooses a chat model, tries it, and saves it in the file of settings."""
