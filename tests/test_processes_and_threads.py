"""Threads, forks, Ctrl-C and running out of memory. How fast Ctrl-C is, bench/ measures."""

import importlib.util
import os
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from resonart import ART1, ART2, ART2A, ARTMAP, AgglomerativeART, FuzzyART, Hierarchy, build_info
from samples import noisy_bits, noisy_points
from sklearn.base import clone
from threadpoolctl import threadpool_limits


def run_program(program, **environment):
    command = [sys.executable, "-c", textwrap.dedent(program)]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("estimator", [ART2A(0.9), ARTMAP(FuzzyART(0.95, bounds=(-4, 4)))])
def test_predict_beside_partial_fit_sees_whole_batches(estimator):
    X, y = noisy_points(4000, 40, families=2000), np.arange(4000) // 50
    batches = np.array_split(np.arange(4000), 40)
    alone = clone(estimator)
    allowed = {alone.partial_fit(X[rows], y[rows]).predict(X[::100]).tobytes() for rows in batches}
    model = clone(estimator).partial_fit(X[batches[0]], y[batches[0]])
    with ThreadPoolExecutor(4) as pool:
        learning = pool.submit(
            lambda: [model.partial_fit(X[rows], y[rows]) for rows in batches[1:]]
        )

        def keep_asking():
            answers = {model.predict(X[::100]).tobytes()}
            while not learning.done():
                answers.add(model.predict(X[::100]).tobytes())
            return answers

        for asking in [pool.submit(keep_asking) for _ in range(3)]:
            assert asking.result() <= allowed
    assert_array_equal(model.predict(X), alone.predict(X))


def test_threads_that_share_a_fresh_model_lose_no_row():
    X, model = noisy_bits(8000, 64), ART1()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(model.partial_fit, np.split(X, 8)))
    assert model.n_samples_seen_ == 8000


@contextmanager
def alarm(handler):
    """Calls the handler once, a moment from now, as Ctrl-C would."""
    earlier = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.25)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)


def ctrl_c():
    return alarm(signal.default_int_handler)


#: Minutes of work: every row founds a cluster.
ENDLESS = np.random.default_rng(0).integers(-99, 99, size=(400_000, 128), dtype=np.int8)
SLOW_MODELS = [ART2A(0.9), ARTMAP(ART2A(0.9), n_voters=2), Hierarchy(ART2A(), [0.9, 0.95])]


@pytest.mark.parametrize("estimator", SLOW_MODELS)
def test_an_interrupted_fit_leaves_the_earlier_model(estimator):
    y = np.arange(len(ENDLESS)) % 2
    model = clone(estimator).fit(ENDLESS[:9], y[:9])
    before = model.predict(ENDLESS[:20])
    with pytest.raises(KeyboardInterrupt), ctrl_c():
        model.fit(ENDLESS, y)
    assert_array_equal(model.predict(ENDLESS[:20]), before)


def test_an_interrupted_agglomeration_leaves_the_earlier_model():
    model = AgglomerativeART(ART1(binarize=0)).fit(ENDLESS[:9])
    with pytest.raises(KeyboardInterrupt), ctrl_c():
        model.fit(ENDLESS)
    assert len(model.labels_) == len(model.cut(n_clusters=2)) == 9


def test_an_interrupted_partial_fit_says_how_many_rows_it_took():
    model = ART2A(0.9).partial_fit(ENDLESS[:9])
    with pytest.raises(KeyboardInterrupt) as caught, ctrl_c():
        model.partial_fit(ENDLESS[9:])
    taken = len(model.labels_)
    assert f"took the first {taken} of 399991 rows" in str(caught.value)
    assert_array_equal(model.prototypes_, ART2A(0.9).partial_fit(ENDLESS[: 9 + taken]).prototypes_)


@pytest.mark.parametrize("estimator", SLOW_MODELS[1:])
def test_an_interrupted_composite_is_still_a_model(estimator, tmp_path):
    model = clone(estimator)
    with pytest.raises(KeyboardInterrupt, match="took the first"), ctrl_c():
        model.partial_fit(ENDLESS, np.arange(len(ENDLESS)) % 2)
    model.save(tmp_path / "model.art")
    assert len(model.predict(ENDLESS[:5])) == 5


def test_even_one_rows_learning_can_be_interrupted():
    model = ART2(learning_steps=10**10)
    with pytest.raises(KeyboardInterrupt, match="first 0 of 1"), ctrl_c():
        model.partial_fit([[1, 2]])


def test_a_signal_handler_that_uses_the_busy_model_gets_an_error_and_no_deadlock():
    model = ART2A(0.9).partial_fit(ENDLESS[:9])
    with pytest.raises(RuntimeError, match="set a flag"), alarm(lambda *_: model.n_clusters_):
        model.partial_fit(ENDLESS)


def test_a_forked_child_works_after_scikit_learn_and_we_have_used_openmp():
    assert run_program("""
        import os, numpy as np, resonart
        from sklearn.cluster import KMeans
        X = np.random.default_rng(0).normal(size=(3000, 20))
        KMeans(5, n_init=1).fit(X)
        model = resonart.ART2A(n_threads=2).fit(X)
        if os.fork() == 0:
            again = resonart.ART2A(n_threads=2).fit(X)
            print((again.labels_ == model.predict(X)).all(), flush=True)
            os._exit(0)
        os.wait()
    """) == ["True"]


@pytest.mark.parametrize("order", ["ours, sklearn, faiss", "faiss, sklearn, ours"])
def test_we_run_beside_the_openmp_of_faiss_and_scikit_learn(order):
    """Each wheel brings its own runtime. `.ci/release` installs faiss."""
    if not importlib.util.find_spec("faiss"):
        pytest.skip("faiss is not installed")
    assert run_program(f"""
        import numpy as np
        X = np.random.default_rng(0).random((5000, 20), np.float32)
        def ours(threads=2):
            import resonart
            return resonart.ART2A(0.9, n_threads=threads).fit_predict(X)
        def sklearn():
            from sklearn.cluster import KMeans
            KMeans(5, n_init=1).fit(X)
        def faiss():
            import faiss
            faiss.Kmeans(20, 5).train(X)
        for work in ({order}) * 2:
            work()
        print((ours() == ours(1)).all())
    """) == ["True"]


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_running_out_of_memory_is_a_memory_error():
    assert (
        run_program("""
        import resource, numpy as np, resonart
        X = np.random.default_rng(0).integers(-99, 99, size=(6000, 20_000), dtype=np.int8)
        for spare in (0, 5, 12, 150, 400):
            model = resonart.ART2A(0.9, n_threads=4).partial_fit(X[:2])
            used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + spare * 2**20, -1))
            try:
                model.partial_fit(X[2:])
            except MemoryError:
                resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
                print(model.n_clusters_ == model.n_samples_seen_ and model.predict(X[1:2])[0] == 1)
    """)
        == ["True"] * 5
    )


def test_thread_limits_are_honoured(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with threadpool_limits(1):
        assert build_info()["threads"] == 1
    with threadpool_limits(8):
        monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib reads this beside a cgroup's quota.
        assert build_info()["threads"] == 1
        monkeypatch.setenv("OMP_NUM_THREADS", "3")
        assert build_info()["threads"] == (3 if build_info()["openmp"] else 1)


on_linux_with_openmp = pytest.mark.skipif(
    sys.platform != "linux" or not build_info()["openmp"], reason="reads /proc"
)


@on_linux_with_openmp
def test_later_calls_start_no_thread():
    assert run_program(
        """
        import os, numpy as np, resonart._public
        X = np.random.default_rng(0).normal(size=(300, 20))
        before = os.listdir("/proc/self/task")
        model = resonart.ART2A(n_threads=3).fit(X)
        threads = set(os.listdir("/proc/self/task"))
        for _ in range(20):
            model.predict(X)
        print(len(threads) - len(before), threads == set(os.listdir("/proc/self/task")))
    """,
    ) == ["3", "True"]


@on_linux_with_openmp
@pytest.mark.parametrize("first", ["resonart._core", "sklearn.cluster"])
def test_binding_threads_to_places_does_not_leave_one(first):
    program = f"""
        import {first}, os, time, numpy as np, resonart._public
        before = set(os.listdir("/proc/self/task"))
        resonart.ART2A().fit(np.eye(300))
        ours = set(os.listdir("/proc/self/task")) - before
        # A fit waits for no helper, so one may not have begun to run yet.
        for _ in range(500):
            if min(places := [len(os.sched_getaffinity(int(t))) for t in ours], default=2) > 1:
                break
            time.sleep(0.01)
        print(resonart.build_info()["threads"], *places)
    """
    assert run_program(program, OMP_PROC_BIND="true") == run_program(program)
