"""No image is built here, so the one piece of Python in the Dockerfile is run by itself."""

import re
import subprocess
import sys
from pathlib import Path

from peerage_runtime.settings import Settings

DOCKERFILE = Path(__file__).parents[2] / "Dockerfile"


def test_the_step_that_fetches_the_embedder_runs():
    text = DOCKERFILE.read_text().replace("\\\n", "")
    (code,) = re.findall(r'python -c "([^"]+)"', text)
    (cache,) = re.findall(r"PEERAGE_CACHE_DIR=(\S+)", text)
    assert cache in code

    step = [sys.executable, "-c", code.replace(cache, str(Settings().cache_dir))]
    ran = subprocess.run(step, capture_output=True, text=True)

    assert ran.returncode == 0, ran.stderr
