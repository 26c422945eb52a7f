"""The peerage command."""

import os

# gRPC reads these when it loads. With fork support on, it restarts its threads in a child that
# is about to become PostgreSQL, and now and then crashes it.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
