import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from diceatlas.render.sheets import aligned

DICEATLAS = [sys.executable, "-m", "diceatlas"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def whole_process(*command):
    """Wall time, and the peak memory of the largest process, workers included."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{command} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def peak_megabytes():
    """The most memory that this process has used. On Linux, getrusage would count what its parent had."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def in_a_new_process(setup, statement):
    """The seconds that `statement` takes after `setup`, with every cache cold."""
    code = f"import time\n{setup}\nstart = time.perf_counter()\n{statement}\nprint(time.perf_counter() - start)"
    return float(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout)


def verdict(is_met):
    return "met" if is_met else "MISSED"


def report(title, *rows):
    print(f"\n{title}", *aligned([list(map(str, row)) for row in rows]), sep="\n  ", flush=True)
