#!/bin/sh
# Rewrites constraints.txt from pyproject.toml. Pins that still fit are kept; pass --upgrade to move them.
exec "${UV:-.venv/bin/uv}" pip compile --quiet --universal --python-version 3.11 --all-extras \
    --no-header --no-annotate pyproject.toml --output-file constraints.txt "$@"
