"""The index: Qdrant collections of ids and vectors, kept in step with Postgres."""
