"""One module for each source. A reader turns it into records and calls no Peerage."""
