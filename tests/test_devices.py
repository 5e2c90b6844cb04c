import os
import platform
import subprocess
import sys

import pytest

# Prints the page faults of filling 64 MB ten times over, before and after the call.
FAULTS = """
import resource
from ctrlgen.devices import keep_freed_memory

def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(10):
        b"x" * 2**26
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

print(faults())
keep_freed_memory()
print(faults())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_kept_memory_is_faulted_in_once():
    plain = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    printed = subprocess.check_output([sys.executable, "-c", FAULTS], env=plain)
    before, after = map(int, printed.split())
    assert after < before / 3
