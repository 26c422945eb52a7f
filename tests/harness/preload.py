"""What the fork server loads once. Nothing here may start a thread or open a connection."""

import gc
import importlib
import pkgutil

import peerage_cli  # noqa: F401  (First, since it sets variables that gRPC reads.)
from peerage_models.tokens import count_tokens

SERVICES = "ingest", "deriver", "context", "dialectic"
WHOLE_PACKAGES = "cli", "gateway", "importer", "models", "runtime", "bus"
# Peerage imports these on first use.
LIBRARIES = "dateparser", "fastembed", "jsonschema", "openai.resources.chat", "uvloop"

gc.disable()
for package in (importlib.import_module(f"peerage_{name}") for name in WHOLE_PACKAGES):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
for name in (*(f"peerage_{service}.service" for service in SERVICES), *LIBRARIES):
    importlib.import_module(name)
count_tokens("")
# A collection in a fork would otherwise touch, and so copy, every page.
gc.freeze()
gc.enable()
