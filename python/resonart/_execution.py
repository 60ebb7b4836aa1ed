"""How a call runs: on which instruction set, on how many threads, with what progress bar."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import joblib

from resonart import _core
from resonart._parameters import check_count
from resonart._version import __version__

Result = TypeVar("Result")

#: OpenMP ends the process if it cannot start the threads that it is asked for.
MOST_THREADS = 1024


def default_threads() -> int:
    """Read at each call, so that threadpoolctl and a container's quota are honoured."""
    limit = _core.openmp_thread_limit()
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked) > 0:
        return min(limit, int(asked))
    return min(limit, int(joblib.cpu_count(only_physical_cores=True)))


def check_threads(n_threads: Any) -> int | None:
    """None for the default, which -1 also asks for."""
    if n_threads is None or n_threads == -1:
        return None
    return check_count("n_threads", n_threads, 1, MOST_THREADS)


def threads_for(n_threads: int | None, rows: int) -> int:
    asked = check_threads(n_threads)
    # Counting the cores would take longer than a few rows do.
    return 1 if rows <= _core.FEW_ROWS else asked or default_threads()


def quiet_call(n_threads: int | None = 1, rows: int = 0) -> _core.Call:
    return _core.Call(threads_for(n_threads, rows), None)


@contextmanager
def call_with_progress(n_threads: int | None, rows: int, verbose: bool) -> Iterator[_core.Call]:
    """A call over `rows` rows whose bar, on standard error, starts again with each pass."""
    if not verbose:
        yield quiet_call(n_threads, rows)
        return
    from tqdm import tqdm

    with tqdm(total=rows, unit=" rows", unit_scale=True, desc="pass 1") as bar:
        shown_pass = 0

        def show(rows_done: int) -> None:
            nonlocal shown_pass
            if (this_pass := max(rows_done - 1, 0) // rows) != shown_pass:
                shown_pass = this_pass
                bar.set_description_str(f"pass {this_pass + 1}", refresh=False)
                bar.reset()
            bar.update(rows_done - this_pass * rows - bar.n)

        yield _core.Call(threads_for(n_threads, rows), show)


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
