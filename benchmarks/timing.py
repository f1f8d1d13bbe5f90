"""What the timings share."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np

from dental_lightning.datasets.synthetic.jaws import synthetic_jaw
from dental_lightning.mesh.formats import stl
from dental_lightning.review.server import Server

# A child of this large process would inherit its peak, so a small one stands between.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)"""


def seconds(work, repeats=3):
    def once():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(repeats))


def command(*words, cache=None):
    """Seconds, and the GB of its largest process."""
    start = time.perf_counter()
    words = [sys.executable, "-c", PEAK, sys.executable, "-m", "dental_lightning", *map(str, words)]
    environment = os.environ | ({"XDG_CACHE_HOME": cache} if cache else {})
    peak = int(subprocess.run(words, check=True, capture_output=True, env=environment).stdout)
    return time.perf_counter() - start, peak / 1e9


@contextmanager
def scan_and_folder(description):
    """The scan that the command line names, and a folder to work in."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scan", type=Path, help="an STL file (default: a synthetic jaw)")
    scan = parser.parse_args().scan
    with tempfile.TemporaryDirectory() as name:
        if not scan:
            jaw = synthetic_jaw("upper", np.random.default_rng(0), 272_000)
            (scan := Path(name, "jaw.stl")).write_bytes(stl.encode(jaw.mesh))
        yield scan, Path(name)


@contextmanager
def serving(root):
    root.mkdir(exist_ok=True)
    server = Server(root)
    (thread := threading.Thread(target=server.run)).start()
    base, token = server.url.split("/?token=")
    headers = {"Authorization": f"Bearer {token}"}
    try:
        with httpx.Client(base_url=base, headers=headers, timeout=600, trust_env=False) as client:
            yield server, client
    finally:
        server.stop()
        thread.join()
