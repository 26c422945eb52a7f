"""The words by which verbatim memory tells one sort of sentence from another."""
