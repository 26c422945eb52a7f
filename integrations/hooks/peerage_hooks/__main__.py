"""One hook. Its event comes as JSON on standard input, and its settings as name=value arguments.

Both agents take exit code 2 for "block this turn", so no parser of arguments that exits so is used.
"""

import json
import os
import sys

from peerage_hooks.events import answer
from peerage_hooks.settings import Settings

try:
    reply = answer(Settings.of(sys.argv[1:]), json.load(sys.stdin.buffer))
except (OSError, ValueError, LookupError, TypeError, RecursionError) as problem:
    sys.exit(f"Peerage's hook failed: {type(problem).__name__}: {problem}")
if reply:
    print(json.dumps(reply), flush=True)
# The agent is waiting, and Python's own clean-up would take a tenth of the hook's time.
os._exit(0)
