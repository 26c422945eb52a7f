import subprocess
import sys

SCRIPT = """
import logging
from peerage_runtime.telemetry.logs import configure_logging

configure_logging("peerage", "error", as_json=False)
for package in ("context", "models", "queue", "store"):
    logging.getLogger(f"peerage_{package}.module").warning("a warning")
    logging.getLogger(f"peerage_{package}.module").error("an error")
"""


def test_the_log_level_applies_to_services_and_libraries_alike():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True)

    assert run.stderr.count("an error") == 4
    assert "a warning" not in run.stderr
