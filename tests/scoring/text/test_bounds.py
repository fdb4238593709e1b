import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]


def test_no_bytes_and_no_model_make_a_kernel_read_out_of_bounds():
    # numba's cache does not know of the bounds check, so checked kernels are kept apart.
    cache = ROOT / "__pycache__" / "bounds-checked"
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-m", "tests.scoring.text.fuzz", "300"]
    run = subprocess.run(command, cwd=ROOT, env=checked, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
