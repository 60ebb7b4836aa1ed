"""How a call runs: on which instruction set, on how many threads, with what progress bar."""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar

import joblib

from resonart import _core
from resonart._engine.parameters import check_count
from resonart._version import __version__

Result = TypeVar("Result")
#: Its name, its seconds, and those of them that no second thread can shorten.
Phase = tuple[str, float, float]

#: OpenMP ends the process if it cannot start the threads that it is asked for.
MOST_THREADS = 1024
#: Fewer molecules than this are done sooner than more processes would start.
FEWEST_FOR_PROCESSES = 8000
#: In seconds. The phases of a quicker fit say nothing of how it scales.
SHORTEST_TIMED_FIT = 1.0
BINDING_VARIABLES = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY")


@cache
def _binding() -> tuple[list[Any], list[int]]:
    """The OpenMP runtimes and their processors, if the environment has them bind threads.

    The first runtime to load pins the main thread to one processor. Other runtimes, joblib and
    every new thread then take that one for the whole machine, so the places are asked of them all.
    """
    if not hasattr(os, "sched_setaffinity") or not any(map(os.environ.get, BINDING_VARIABLES)):
        return [], []
    from threadpoolctl import ThreadpoolController

    runtimes = ThreadpoolController().select(user_api="openmp").lib_controllers
    processors: set[int] = set()
    for library in (runtime.dynlib for runtime in runtimes):
        for place in range(library.omp_get_num_places()):
            ids = (ctypes.c_int * library.omp_get_place_num_procs(place))()
            library.omp_get_place_proc_ids(place, ids)
            processors.update(ids)
    _core.spread_threads_over(sorted(processors))
    return runtimes, sorted(processors)


@contextmanager
def unbound() -> Iterator[None]:
    """Undoes OpenMP's pinning of this thread, for counting cores or starting processes."""
    if not (processors := _binding()[1]):
        yield
        return
    pinned = os.sched_getaffinity(0)
    os.sched_setaffinity(0, processors)
    try:
        yield
    finally:
        os.sched_setaffinity(0, pinned)


def default_threads() -> int:
    """Read at each call, so that threadpoolctl and a container's quota are honoured."""
    others = (runtime.num_threads for runtime in _binding()[0] if _core.HAS_OPENMP)
    limit: int = max([_core.openmp_thread_limit(), *others])
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if requested.isdecimal() and int(requested) > 0:
        return min(limit, int(requested))
    with unbound():
        return min(limit, int(joblib.cpu_count(only_physical_cores=True)))


def check_threads(n_threads: Any) -> int | None:
    """None for the default, which -1 also asks for."""
    if n_threads is None or n_threads == -1:
        return None
    return check_count("n_threads", n_threads, 1, MOST_THREADS)


def threads_for(n_threads: int | None, rows: int) -> int:
    requested = check_threads(n_threads)
    _binding()  # Before the core starts its first thread.
    # Counting the cores would take longer than a few rows do.
    return 1 if rows <= _core.FEW_ROWS else requested or default_threads()


def quiet_call(n_threads: int | None = 1, rows: int = 0) -> _core.Call:
    return _core.Call(threads_for(n_threads, rows), None)


def call_with_progress(
    n_threads: int | None, rows: int, verbose: bool, stage: str = "pass"
) -> AbstractContextManager[_core.Call]:
    """A call over `rows` rows whose bar, on standard error, starts again with each stage."""
    if verbose:
        return _call_with_bar(n_threads, rows, stage)
    return nullcontext(quiet_call(n_threads, rows))


@contextmanager
def _call_with_bar(n_threads: int | None, rows: int, stage: str) -> Iterator[_core.Call]:
    from tqdm import tqdm

    phases: list[Phase] = []
    start = time.perf_counter()
    with tqdm(total=rows, unit=" rows", unit_scale=True, desc=f"{stage} 1") as bar:
        shown_pass = 0

        def show(rows_done: int) -> None:
            nonlocal shown_pass
            if (this_pass := max(rows_done - 1, 0) // rows) > shown_pass:
                shown_pass = this_pass
                bar.set_description_str(f"{stage} {this_pass + 1}", refresh=False)
                bar.reset()
            bar.update(max(rows_done - shown_pass * rows - bar.n, 0))

        yield _core.Call(threads_for(n_threads, rows), show, phases)
    if phases and (seconds := time.perf_counter() - start) >= SHORTEST_TIMED_FIT:
        print(_table_of(phases, seconds), file=sys.stderr)


def _table_of(phases: list[Phase], seconds: float) -> str:
    """What the core has not timed is Python's, and serial."""
    rest = seconds - sum(phase[1] for phase in phases)
    total = "the whole fit", seconds, rest + sum(phase[2] for phase in phases)
    lines = (
        "{:<24}{:9.3f}{:9.3f}".format(*row) for row in [*phases, ("Python", rest, rest), total]
    )
    return "\n".join([f"{'phase':<24}{'seconds':>9}{'serial':>9}", *lines])


def side_by_side(tasks: Sequence[Callable[[_core.Call], Result]], threads: int) -> list[Result]:
    """Runs the tasks in parallel, sharing out the threads. An error or Ctrl-C stops them all."""
    at_once = min(len(tasks), threads)
    if at_once == 1:
        return [task(_core.Call(threads, None)) for task in tasks]
    stopping = threading.Event()

    def stop_if_told(rows_done: int) -> None:
        if stopping.is_set():
            raise CancelledError

    call = _core.Call(threads // at_once, stop_if_told)
    with ThreadPoolExecutor(at_once) as pool:
        try:
            return list(pool.map(lambda task: task(call), tasks))
        finally:
            stopping.set()


def in_processes(work: Callable[..., Any], texts: list[str], threads: int, *others: Any) -> Any:
    """For libraries that hold the GIL. Gives `work(part, *others)` for each part of the texts."""
    parts = (texts[start : start + 250] for start in range(0, len(texts), 250))
    if len(texts) < FEWEST_FOR_PROCESSES and sum(map(len, texts)) <= 2**21:
        return [work(part, *others) for part in parts]
    with unbound():
        return joblib.Parallel(threads)(joblib.delayed(work)(part, *others) for part in parts)


def build_info() -> dict[str, Any]:
    """What this build holds, and what a call made now would use.

    Returns
    -------
    dict
        ``version``; ``simd``, the instruction set in use, which the environment variable
        RESONART_SIMD can force; ``supported_simd``; ``openmp``; ``threads``, the default
        number; and ``compiler``.
    """
    return {
        "version": __version__,
        "simd": _core.instruction_set(),
        "supported_simd": _core.supported_instruction_sets(),
        "openmp": _core.HAS_OPENMP,
        "threads": default_threads(),
        "compiler": _core.COMPILER,
    }
