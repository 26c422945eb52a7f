"""Postgres access that services share: connections, migrations, ledgers and reads."""
