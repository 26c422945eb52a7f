"""`peerage demo`: a story told through the public API, on a stack that is thrown away."""
