"""The hooks that `peerage connect` installs into Claude Code and Codex.

An agent waits for its hooks, so they load only the standard library and the parts of the Hermes
provider that do the same. gRPC or Typer alone would take longer to import than a hook may run.
"""

# A key in the `extra_json` of each session that hooks store. An import leaves those alone.
MARK = "stored_by_hooks"
