"""How soon input past a limit is refused, under a 2 GB memory cap. The target is a second."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import report

PROGRAM = Path(__file__).parents[1] / "tests/support" / "past_limits.py"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        outcomes = json.loads(subprocess.check_output([sys.executable, PROGRAM, folder]))
    for name, outcome in outcomes.items():
        report(name, 1000 * outcome["seconds"], note=outcome["kind"])


if __name__ == "__main__":
    main()
