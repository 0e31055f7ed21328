"""Where the real meshes, captures and painted maps are. Tests get it from the `data` fixture."""

import os
from pathlib import Path

DATA = Path(os.environ.get("STRUCTSURFEL_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))
