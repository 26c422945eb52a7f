"""`peerage eval`: recall and answers, measured on a benchmark through the public API."""
