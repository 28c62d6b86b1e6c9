"""The guards around an uploaded model, tried on files and a socket that the tests make."""

import gzip
import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures
from sklearn.tree import DecisionTreeRegressor
from whyboard.explain import Explainer, InputError, limits, load_model
from whyboard.explain.models import worker_pool, worker_process
from whyboard.explain.models.worker import allowlist, sandbox

DATA = pd.DataFrame({"a": np.arange(20.0)})
linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can confine the worker.")


class Writes:
    """Makes a folder when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def line():
    return LinearRegression().fit(DATA, 2 * DATA.a)


def saved(model, folder):
    joblib.dump(model, folder / "model")
    return folder / "model"


@pytest.mark.parametrize(
    "hide", [lambda w: w, lambda w: np.array([w], dtype=object)], ids=["plain", "in an array"]
)
def test_a_file_that_asks_for_other_code_is_refused_by_name(tmp_path, hide):
    model = line()
    model.extra_ = hide(Writes(tmp_path / "ran"))
    with pytest.raises(InputError, match=r"mkdir, which is not a known part.*--trust"):
        load_model(saved(model, tmp_path))
    assert not (tmp_path / "ran").exists()


def test_skops_files_go_through_the_same_list(tmp_path):
    skops.io.dump(make_pipeline(FunctionTransformer(os.getcwd), line()), tmp_path / "model")
    with pytest.raises(InputError, match="getcwd, which is not a known part"):
        load_model(tmp_path / "model")


@pytest.mark.parametrize(
    "name",
    [
        "builtins.eval",
        "builtins.getattr",
        "numpy.load",
        "numpy.f2py",
        "sklearn.datasets.fetch_openml",
        "sklearn.base.clone",
        "sklearn.utils._testing.TempMemmap",
        "sklearn.pipeline.Parallel",
        "sklearn.tree._tree.np",
        "joblib.numpy_pickle_compat.NDArrayWrapper",
        "pandas.read_pickle",
    ],
)
def test_nothing_is_allowed_just_for_being_in_a_known_library(name):
    with pytest.raises(allowlist.RefusedError):
        allowlist.find(*name.rsplit(".", 1))


def test_partial_wraps_one_function_only():
    with pytest.raises(allowlist.RefusedError):
        allowlist.find("functools", "partial")(np.ndarray, 3)


def test_distributions_load_as_stand_ins():
    assert (
        allowlist.find(type(stats.norm).__module__, type(stats.norm).__name__)
        is allowlist.Placeholder
    )


def test_a_model_that_reads_files_is_refused(tmp_path):
    with pytest.raises(InputError, match="would read files"):
        load_model(saved(make_pipeline(CountVectorizer(input="filename"), line()), tmp_path))


def test_ones_own_class_is_named_and_loads_when_trusted(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("class Mine:\n    def predict(self, f): return f.a + 1\n")
    (tmp_path / "model").write_bytes(b"\x80\x02cmine\nMine\n)\x81.")
    with pytest.raises(InputError, match=r"mine\.Mine.*serve"):
        load_model(tmp_path / "model")
    assert Explainer(load_model(tmp_path / "model", trust=True), DATA).predict({"a": 4}) == [5]


@linux
def test_the_worker_is_confined_and_has_an_empty_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("A_SECRET", "1")
    model = load_model(saved(line(), tmp_path))
    process = Path(f"/proc/{model._worker._process.pid}")
    assert model.confined
    assert (process / "environ").read_bytes() == b""
    threads = process.glob("task/*/status")
    assert {"Seccomp:\t2" in thread.read_text() for thread in threads} == {True}


@linux
def test_confinement_denies_files_the_network_and_programs(tmp_path):
    (tmp_path / "private").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"""
            import json, os, runpy, socket, subprocess, sys, threading
            assert runpy.run_path({sandbox.__file__!r})["confine"]([sys.base_prefix])
            attempts = dict(
                read=lambda: open("private").read(),
                list=lambda: os.listdir("."),
                write=lambda: open("new", "w"),
                delete=lambda: os.remove("private"),
                chmod=lambda: os.chmod("private", 0o777),
                connect=lambda: socket.socket().connect({listener.getsockname()}),
                program=lambda: subprocess.run([sys.executable, "-V"]),
                fork=os.fork,
                signal=lambda: os.kill(os.getppid(), 0),
                library=lambda: open(json.__file__).read(),
                thread=lambda: threading.Thread(target=int).start(),
            )
            done = []
            for name, attempt in attempts.items():
                try:
                    attempt()
                    done.append(name)
                except PermissionError:
                    pass
            print(json.dumps(done))
        """
        said = subprocess.check_output(
            [sys.executable, "-c", textwrap.dedent(script)], cwd=tmp_path
        )
    assert json.loads(said) == ["library", "thread"]


def damaged_tree(child):
    model = DecisionTreeRegressor(max_depth=1).fit(DATA, DATA.a)
    state = model.tree_.__getstate__()
    state["nodes"]["right_child"][0] = child
    model.tree_.__setstate__(state)
    return model


@pytest.mark.parametrize(
    ("child", "message"), [(2**40, "crashed"), (0, "took more than 1 seconds")]
)
def test_a_crash_or_hang_is_a_message_and_the_worker_comes_back(
    tmp_path, monkeypatch, child, message
):
    monkeypatch.setattr(worker_process, "CALL_SECONDS", 1)
    monkeypatch.setattr(worker_process, "COOLDOWN_SECONDS", 0)
    model = load_model(saved(damaged_tree(child), tmp_path))
    with pytest.raises(InputError, match=message):
        model.predict(DATA)
    assert model.predict(DATA.head(1)) == [[4.5]]


def test_a_worker_killed_between_calls_is_started_again(tmp_path):
    model = load_model(saved(line(), tmp_path))
    model._worker._process.send_signal(signal.SIGTERM)
    model._worker._process.wait()
    assert model.predict(DATA)[3] == pytest.approx(6)


@linux
def test_a_greedy_model_meets_the_memory_cap(tmp_path):
    wide = pd.DataFrame(np.ones((20_000, 300))).add_prefix("v")
    model = make_pipeline(PolynomialFeatures(), LinearRegression()).fit(wide.head(2), [0, 1])
    with pytest.raises(InputError, match="out of memory"):
        load_model(saved(model, tmp_path)).predict(wide)


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path):
    (tmp_path / "model").write_bytes(gzip.compress(pickle.dumps(bytes(2 * 10**6))))
    with limits.size_limit(10**6), pytest.raises(InputError, match="1 MB once unpacked"):
        load_model(tmp_path / "model")


def test_workers_are_capped_and_an_evicted_one_comes_back_unnoticed(tmp_path, monkeypatch):
    monkeypatch.setattr(worker_pool, "MAX_WORKERS", 2)
    models = [load_model(path) for path in [saved(line(), tmp_path)] * 3]
    assert [model._worker._process.poll() is None for model in models] == [False, True, True]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda model: model.predict(DATA)[3, 0], models)) == pytest.approx(
            [6] * 3
        )
    assert sum(model._worker._process.poll() is None for model in models) == 2


def test_over_the_budget_idle_workers_go_first_and_then_the_one_at_work(tmp_path, monkeypatch):
    idle, looping = load_model(saved(line(), tmp_path)), tmp_path / "other"
    looping.mkdir()
    busy = load_model(saved(damaged_tree(0), looping))
    with monkeypatch.context() as patch:
        patch.setattr(worker_pool, "BUDGET", 10**6)
        with pytest.raises(InputError, match="more memory than is free"):
            busy.predict(DATA)
    assert idle._worker._process.poll() is not None
    assert idle.predict(DATA)[3] == pytest.approx(6)


@linux
def test_a_worker_gives_way_but_keeps_a_fair_share_of_a_busy_core(tmp_path):
    model = load_model(saved(line(), tmp_path))
    steps = os.getpriority(os.PRIO_PROCESS, model._worker._process.pid) - os.nice(0)
    # Each step of niceness divides a process's weight by 1.25.
    assert 0.2 < 1 / (1 + 1.25**steps) < 0.5
