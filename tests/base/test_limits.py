"""Past a limit the refusal needs little memory. benchmarks/limits.py times the same cases."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import structsurfel as ss


@pytest.mark.linux
def test_each_limit_is_named_under_a_memory_cap(tmp_path):
    program = Path(__file__).parents[1] / "support" / "past_limits.py"
    environment = {"PYTHONPATH": str(Path(ss.__file__).parents[1]), "OPENBLAS_NUM_THREADS": "1"}
    printed = subprocess.check_output(
        [sys.executable, program, tmp_path], env=os.environ | environment
    )
    outcomes = json.loads(printed)
    wrong = {
        name: outcome
        for name, outcome in outcomes.items()
        if outcome["kind"] != "LimitError" or not re.search(r"\d", outcome["message"])
    }
    assert outcomes and not wrong
