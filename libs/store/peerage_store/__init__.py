"""Postgres: the schema, the work queue and the reads that services share."""
