"""`peerage import` and `peerage export`. The readers of other formats are in libs/importer."""
