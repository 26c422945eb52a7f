"""One reader for each format. A reader yields records, and never calls Peerage."""
