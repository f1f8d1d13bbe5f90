"""One job a file on all cores, where a bad file costs only its own result."""

import math
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Protocol, TypeVar

from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from dental_lightning.errors import BadFile, BadSetup
from dental_lightning.runtime.memory import reuse_freed_memory


class HasPath(Protocol):
    @property
    def path(self) -> Path: ...


Item = TypeVar("Item", bound=HasPath)
Result = TypeVar("Result")
_CGROUP = Path("/sys/fs/cgroup")
_MOST_ON_WINDOWS = 61  # processes that it can wait for
_share = 1  # of the cores, in a worker
_blas_lock, _blas_limit, _blas_users = threading.Lock(), ExitStack(), 0


def cores() -> int:
    """The cores that this process may use: fewer than the machine's under a scheduler or quota."""
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(count, _quota(_CGROUP) or count)


@cache
def _quota(cgroup: Path) -> int | None:
    """A container's share of the processor in cores, from either version of control groups."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # no limit reads "max" in one, and -1 in the other
            quota, period = map(int, " ".join((cgroup / n).read_text() for n in names).split())
            return math.ceil(quota / period) if quota > 0 else None
    return None


def worker_count(asked: int | None, jobs: int) -> int:
    most = _MOST_ON_WINDOWS if sys.platform == "win32" else jobs
    return min(asked or cores(), jobs, most)


def is_worker() -> bool:
    return multiprocessing.parent_process() is not None


def threads() -> int:
    """For one job. A worker shares the cores with its fellows."""
    return _share if is_worker() else cores()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """NumPy's products here are small, and its idle threads would spin on the cores that work."""
    global _blas_users
    # The limit is the whole process's, so the first thread sets it and the last one lifts it.
    with _blas_lock:
        if not _blas_users:
            pools = ThreadpoolController().select(threading_layer="pthreads")
            _blas_limit.enter_context(pools.limit(limits=1))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


def map_files(
    job: Callable[[Item], Result],
    items: Sequence[Item],
    title: str,
    workers: int | None = None,
    unit: str = "scan",
) -> Iterator[tuple[Item, Result | BadFile]]:
    """Yield each item with its result or its error, as they finish, behind a progress bar."""
    waiting = deque(items)
    if items and not sys.stderr.isatty():  # a log gets one line, not a bar
        print(f"{title} {len(items):,} {unit}{'s' * (len(items) > 1)}", flush=True)
    with tqdm(
        total=len(items), desc=title, unit=unit, disable=None if items else True, leave=False
    ) as bar:
        while waiting:
            suspects = []
            for item, outcome in _until_crash(job, waiting, workers):
                if isinstance(outcome, BrokenProcessPool):
                    suspects.append(item)
                else:
                    bar.update()
                    yield item, outcome
            # A crash in native code takes the whole pool; alone, the culprit shows itself.
            for item in suspects:
                [(_, outcome)] = _until_crash(job, deque([item]), 1)
                bar.update()
                crash = BadFile(item.path, "it crashed a library, or took all the memory")
                yield item, crash if isinstance(outcome, BrokenProcessPool) else outcome


def gather_files(
    job: Callable[[Item], Result],
    items: Sequence[Item],
    title: str,
    workers: int | None = None,
    unit: str = "scan",
) -> tuple[dict[Item, Result], list[BadFile]]:
    """The results in the items' order, and the errors."""
    outcomes = dict(map_files(job, items, title, workers, unit))
    errors = [outcome for outcome in outcomes.values() if isinstance(outcome, BadFile)]
    return {i: done for i in items if not isinstance(done := outcomes[i], BadFile)}, errors


def _until_crash(
    job: Callable[[Item], Result], waiting: deque[Item], asked: int | None
) -> Iterator[tuple[Item, Result | BadFile | BrokenProcessPool]]:
    """Take items from `waiting` until the pool breaks. Those lost with it come with that error."""
    workers = worker_count(asked, len(waiting))
    running: dict[Future[Result], Item] = {}
    broken = False
    with ProcessPoolExecutor(
        workers, initializer=start_worker, initargs=(max(1, cores() // workers),)
    ) as pool:
        while running or (waiting and not broken):
            try:
                while waiting and not broken and len(running) < 2 * workers:
                    future = pool.submit(_work, job, waiting[0])
                    running[future] = waiting.popleft()
            except BrokenProcessPool:
                broken = True
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                item = running.pop(future)
                broken |= isinstance(future.exception(), BrokenProcessPool)
                yield item, _outcome(item, future)


def _outcome(item: Item, future: Future[Result]) -> Result | BadFile | BrokenProcessPool:
    try:
        return future.result()
    except (BadFile, BrokenProcessPool) as error:
        return error
    except (BadSetup, OSError):  # such as a full disk, which is no fault of this file
        raise
    except Exception as error:
        return BadFile(item.path, f"it could not be processed ({error!r})")


def _work(job: Callable[[Item], Result], item: Item) -> Result:
    with one_blas_thread():
        return job(item)


def start_worker(share: int) -> None:
    global _share
    _share = share
    if share == 1 or "OMP_NUM_THREADS" not in os.environ:
        os.environ["OMP_NUM_THREADS"] = str(share)
    if torch := sys.modules.get("torch"):  # a forked OpenMP pool would hang
        torch.set_num_threads(1)
    reuse_freed_memory()
    # Ctrl-C is the parent's to handle, and a worker must not outlive a parent that was killed.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
