"""Timing a peer, and measuring memory."""

import multiprocessing
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

MEGABYTE = 10**6


def median_seconds(work, rounds=3):
    """The median seconds, and the last result."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def speedup(slower, faster, rounds):
    """The median ratio of two pieces of work that take turns, so that noise strikes both alike."""
    pairs = [(median_seconds(slower, 1)[0], median_seconds(faster, 1)[0]) for _ in range(rounds)]
    return statistics.median(slow / fast for slow, fast in pairs)


def own_megabytes():
    """Resident memory that no file backs, so a memory-mapped input does not count. Linux only."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) * 1024 / MEGABYTE


def peak_megabytes(work):
    """How far `work` raises this process's own memory, sampled every millisecond."""
    samples, done = [own_megabytes()], threading.Event()

    def sample():
        while not done.wait(0.001):
            samples.append(own_megabytes())

    sampler = threading.Thread(target=sample)
    sampler.start()
    result = work()
    done.set()
    sampler.join()
    return max(*samples, own_megabytes()) - samples[0], result


def time_and_memory(*arguments):
    """Of a whole Python process: its seconds, and its most resident megabytes, mapped files too."""
    start = time.perf_counter()
    command = [sys.executable, *arguments]
    # A child's own count of its peak would start from its parent's.
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            status = Path(f"/proc/{child.pid}/status").read_text()
            if "VmHWM:" in status:
                peak = int(status.split("VmHWM:")[1].split()[0])
            time.sleep(0.01)
    assert child.returncode == 0
    return time.perf_counter() - start, peak * 1024 / MEGABYTE


def in_a_fresh_process(function, *arguments):
    """Memory that this process has freed would hide what the work needs."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
