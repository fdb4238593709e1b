import subprocess
import sys

LIST_THE_UNLOADED = """
import gc
from numba.core.registry import CPUDispatcher
from pipeline.worker.worker import rehearse
rehearse()
kernels = [one for one in gc.get_objects() if type(one) is CPUDispatcher]
kernels = [one for one in kernels if one.targetoptions.get("nogil")]
print(len(kernels), *(one.py_func.__name__ for one in kernels if not one.overloads))
"""


def test_the_rehearsal_leaves_no_kernel_to_be_compiled_in_mid_stream():
    command = [sys.executable, "-c", LIST_THE_UNLOADED]
    count, *unloaded = subprocess.check_output(command, text=True).split()
    assert (int(count) > 20, unloaded) == (True, [])
