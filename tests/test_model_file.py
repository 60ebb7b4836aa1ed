import copy
import errno
import io
import json
import os
import pickle
import signal
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pytest
import resonart
from models import BITS, MODELS, assert_same_state, halfway, second_half
from numpy.testing import assert_array_equal
from resonart import ART1, ARTMAP, load

SAVED = Path(__file__).with_name("saved_models")
each_model = pytest.mark.parametrize("name", MODELS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.art"


def through_file(model, path):
    model.save(path)
    return load(path)


def through_joblib(model, path):
    joblib.dump(model, path)
    return joblib.load(path, mmap_mode="r")


@each_model
@pytest.mark.parametrize(
    "revive",
    [
        through_file,
        through_joblib,
        lambda model, path: pickle.loads(pickle.dumps(model)),
        lambda model, path: copy.deepcopy(model),
    ],
)
def test_a_revived_model_goes_on_as_if_never_saved(name, revive, path):
    original = halfway(name)
    revived = revive(original, path)
    assert repr(revived) == repr(original)
    revived.partial_fit(*second_half(name))
    assert_same_state(original, halfway(name))  # They share nothing.
    assert_same_state(revived, original.partial_fit(*second_half(name)))


def unpickled(file):
    pickled = file.with_name("models.pickle")
    return (pickled.exists() and pickle.loads(pickled.read_bytes()).get(file.stem)) or load(file)


@pytest.mark.parametrize("revive", [load, unpickled])
@pytest.mark.parametrize(
    "file", sorted(SAVED.glob("v*/*.art")), ids=lambda file: f"{file.parent.name}-{file.stem}"
)
def test_files_of_every_release_open_and_go_on_learning(file, revive):
    """These files are never made again. A new format version gets a new folder."""
    expected = json.loads((file.parent / "expected.json").read_text())[file.stem]
    model = revive(file)
    X = np.zeros((len(expected["rows"]), model.n_features_in_))
    X[:, -len(expected["rows"][0]) :] = expected["rows"]
    if hasattr(model, "feature_names_in_"):
        X = pytest.importorskip("pandas").DataFrame(X, columns=expected["columns"])
    is_second = file.parent.name == "v2"
    if is_second and getattr(model, "graded", False):
        # It answers by kriging now, from the same categories.
        assert_keeps_its_rules_and_learns(model, file, X, expected["y"])
        return
    assert model.predict(X).tolist() == pytest.approx(expected["predicted"])
    after = model.partial_fit(X, expected["y"]).predict(X).tolist()
    if is_second and file.stem in ("agglomerative_directions", "agglomerative_table"):
        # These founded a cluster for each new row. Now such rows wait, and the others hold.
        assert all(old in (new, -1) for old, new in zip(expected["predicted"], after, strict=True))
    else:
        assert after == pytest.approx(expected["after_learning"])


def assert_keeps_its_rules_and_learns(model, file, X, y):
    rules = [
        [[rule.size, rule.category, rule.label, rule.condition] for rule in model.rules(voter)]
        for voter in range(model.n_voters)
    ]
    assert rules == json.loads(file.with_name("rules.json").read_text())[file.stem]
    before = model.score_samples(X)
    assert (model.partial_fit(X, y).score_samples(X) > before).any()


@pytest.mark.parametrize("name", ["agglomerative_directions", "agglomerative_table"])
def test_vectors_of_the_second_release_keep_their_cuts_and_learn_by_the_new_rule(name, path):
    model = load(file := SAVED / "v2" / f"{name}.art")
    cuts = json.loads(file.with_name("cuts.json").read_text())[name]
    assert {str(k): model.cut(n_clusters=k).tolist() for k in map(int, cuts)} == cuts
    known, width = model.cluster_ids_.tolist(), model.n_features_in_
    new = np.random.default_rng(0).normal(-9, 0.1, (80, width))
    if hasattr(model, "feature_names_in_"):
        new = pytest.importorskip("pandas").DataFrame(new, columns=model.feature_names_in_)
    assert through_file(model, path).partial_fit(new).cluster_ids_.tolist() == [
        *known,
        known[-1] + 1,
    ]


def test_other_pickles_of_the_first_release_open():
    results = pickle.loads((SAVED / "v1" / "results.pickle").read_bytes())
    assert results["bits"].unpack().tolist() == [[1, 0, 1]]
    assert str(results["rules"][0]).endswith("then c  (3 rows)")
    assert (results["found"].model.n_clusters_, results["found"].trials[-1].n_clusters) == (5, 5)
    assert results["steps"][0].outcome == "resonance"
    assert results["unfitted"].get_params()["epsilon"] == -0.001


def test_other_pickles_of_the_second_release_open():
    results = pickle.loads((SAVED / "v2" / "results.pickle").read_bytes())
    assert results["levels"][1][0].clusters == 3
    assert len(results["dendrogram"].parents) == 5
    assert str(results["rules"][0]).endswith("then a  (2 rows)")
    assert results["found"].model.n_clusters_ == results["sweep"][-1].n_clusters == 3
    assert results["steps"][0].outcome == "resonance"
    assert len(results["unfitted"]) == 4


def test_other_pickles_of_the_third_release_open():
    results = pickle.loads((SAVED / "v3" / "results.pickle").read_bytes())
    assert results["levels"][0].clusters >= results["levels"][-1].clusters > 0
    assert str(results["rules"][0]).endswith("then a  (2 rows)")
    assert results["table"].transform([{"size": None, "fur": "b"}]).toarray().tolist() == [
        [2, 0, 1]
    ]
    assert results["tokens"].transform([{"b", "c"}]).toarray().tolist() == [[0, 1]]
    assert results["molecules"].transform(["CCO"]).sum() == 6
    assert results["learning"].partial_fit(results["more"]).cluster_ids_.tolist() == [0, 1, 2]
    assert results["unfitted"].get_params()["n_clusters"] == 3


def test_every_estimator_has_a_saved_file():
    estimators = {name for name in resonart.__all__ if hasattr(getattr(resonart, name), "save")}
    assert {type(load(file)).__name__ for file in SAVED.glob("v3/*.art")} == estimators


def test_a_random_state_and_unusual_labels_are_kept(path):
    network = ART1(np.float32(0.5), shuffle=True, random_state=np.random.RandomState(5))
    model = ARTMAP(network).fit([[1, 0], [0, 1]], [(1, "a"), 2])
    revived = through_file(model, path)
    assert revived.predict([[1, 0], [0, 1]]).tolist() == [(1, "a"), 2]
    assert revived.network.random_state.randint(2**31) == network.random_state.randint(2**31)


def test_bounds_that_are_arrays_of_no_dimension_are_kept(path):
    model = resonart.FuzzyART(bounds=(np.array(0.0), np.array(2.0))).fit([[1, 1]])
    assert through_file(model, path).bounds == (0, 2)


def test_what_a_file_cannot_hold_is_refused_before_it_is_touched(path):
    class Mine(ART1):
        pass

    for model in [Mine().fit(BITS), ARTMAP(ART1()).fit([[1]], [frozenset()])]:
        with pytest.raises(ValueError, match="pickle"):
            model.save(path)
    assert not list(path.parent.iterdir())


def rewrite(path, edit, compression=zipfile.ZIP_STORED):
    """Edits the header and the arrays, and gives the file valid checksums again."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(members["resonart.json"])
    edit(header, members)
    members["resonart.json"] = json.dumps(header)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def with_array(key, change):
    def edit(header, members):
        name = header["model"]["learned"][key]["array"]
        np.save(buffer := io.BytesIO(), change(np.load(io.BytesIO(members[name]))))
        members[name] = buffer.getvalue()

    return edit


def with_entry(key, value, part="learned"):
    return lambda header, members: header["model"][part].update({key: value})


def claim_a_terabyte(header, members):
    buffer = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        buffer, {"descr": "<i8", "fortran_order": False, "shape": (2**35, 5)}
    )
    members[header["model"]["learned"]["records"]["array"]] = buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("art1", lambda header, _: header.update(format_version=4), "newer format"),
        ("art1", lambda header, _: header["model"].update(estimator="Popen"), "no estimator"),
        ("art1", claim_a_terabyte, "contradicts"),
        ("art1", with_array("records", lambda records: records.astype(object)), "contradicts"),
        ("art1", with_array("records", lambda records: records[::-1]), "ids are out of order"),
        ("art1", with_array("bits", lambda bits: bits[1:]), "wrong type or shape"),
        ("art1", with_array("bits", lambda bits: bits | 128), "bit set beyond"),
        ("art1", with_entry("width", 2**30), "contradicts"),
        ("art1", with_entry("next_id", 1), "ids are out of order"),
        ("art1", with_entry("vigilance", 7, "parameters"), "vigilance must be"),
        ("art1_sparse", with_array("features", lambda features: features + 9), "beyond the width"),
        ("art1_sparse", with_entry("is_sparse", False), "not those of this ART1"),
        ("art2a", with_array("weights", lambda weights: weights * 2), "not those of"),
        ("art2a", with_array("weights", lambda weights: weights * np.nan), "not finite"),
        ("art2a", with_entry("columns", ["a"]), "columns do not fit"),
        ("art2", with_entry("learning_steps", 3, "parameters"), "not those of"),
        ("fuzzy_art", with_array("weights", lambda boxes: np.roll(boxes, 4, 1)), "not those of"),
        ("agglomerative_sets", with_array("parents", lambda at: np.roll(range(30), 1)), "no tree"),
        ("agglomerative_sets", with_array("parents", lambda at: at + 9), "no row"),
        ("agglomerative_sets", with_entry("arrays", {}), "not those of"),
        ("hypersphere_art", with_entry("arrays", {}), "not those of"),
        ("artmap", with_entry("classes", ["b"]), "no class"),
    ],
)
def test_a_file_that_makes_no_sense_is_refused_cheaply(name, edit, message, path):
    halfway(name).save(path)
    rewrite(path, edit)
    tracemalloc.start()
    with pytest.raises(ValueError, match=message):
        load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**21


def test_truncated_damaged_and_foreign_files_say_which(path):
    halfway("art1").save(path)
    whole = path.read_bytes()
    np.savez(other := io.BytesIO(), weights=np.ones(3))
    cases = [(whole[:length], "truncated") for length in (0, 3, 50, 900, len(whole) - 1)]
    cases += [
        (content, "not a resonart model") for content in (other.getvalue(), pickle.dumps(ART1()))
    ]
    cases += [(whole.replace(b"0.6", b"0.7"), "damaged: Bad CRC")]
    for content, message in cases:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=f"model.art is {message}"):
            load(path)
    path.write_bytes(whole)
    rewrite(path, lambda *_: None, zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="compressed"):
        load(path)


def load_or_none(path):
    try:
        return load(path)
    except ValueError:
        return None


@each_model
def test_a_changed_byte_is_refused_or_changes_nothing(name, path):
    (model := halfway(name)).save(path)
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for _ in range(120):
        mutant = bytearray(whole)
        # Half of the changes go to the zip directory, at the end, which has no checksum.
        mutant[-1 - rng.integers(rng.choice([len(whole), 300]))] ^= 1 << rng.integers(8)
        path.write_bytes(mutant)
        if (revived := load_or_none(path)) is not None:
            assert_same_state(revived, model)


def mutate_contents(rng):
    def edit(header, members):
        if rng.random() < 0.5:
            name = rng.choice(list(members)[1:])
            content = bytearray(members[name])
            content[rng.integers(len(content))] = rng.integers(256)
            members[name] = bytes(content)
            return
        holder, key = header, "model"
        while isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.9:
            holder = holder[key]
            key = (
                rng.choice(list(holder)) if isinstance(holder, dict) else rng.integers(len(holder))
            )
        values = [None, True, -1, 0, 3, 2**31, 10**30, 0.5, float("nan"), "x", [], [1], {}]
        holder[key] = values[rng.integers(len(values))]

    return edit


@each_model
def test_changed_contents_under_valid_checksums_are_refused_or_work(name, path):
    model, rng = halfway(name), np.random.default_rng(1)
    model.save(path)
    whole, refused = path.read_bytes(), 0
    for _ in range(150):
        path.write_bytes(whole)
        rewrite(path, mutate_contents(rng))
        revived = load_or_none(path)
        refused += revived is None
        if revived is not None and revived.n_features_in_ == model.n_features_in_:
            X = second_half(name)[0][:3]
            if hasattr(revived, "feature_names_in_") == hasattr(X, "columns"):
                X = X.set_axis(revived.feature_names_in_, axis=1) if hasattr(X, "columns") else X
                assert len(revived.predict(X)) == 3
    assert refused > 50


def test_a_full_disk_leaves_the_old_file(path, monkeypatch):
    halfway("art1").save(path)
    before = path.read_bytes()

    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        halfway("art2a").save(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_a_kill_in_mid_save_leaves_the_old_file(path):
    (model := halfway("art1")).save(path)
    program = (
        "import os, sys, numpy, resonart\n"
        "numpy.lib.format.write_array = lambda *args, **options: os.kill(os.getpid(), 9)\n"
        "resonart.ART2A().fit([[1.0]]).save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == -signal.SIGKILL
    assert_array_equal(load(path).labels_, model.labels_)


def test_saving_syncs_the_file_and_then_its_folder(path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    halfway("art1").save(path)
    assert synced == [path.stat().st_ino, path.parent.stat().st_ino]


def test_saving_keeps_a_files_permissions_and_links(path):
    path.touch(0o600)
    (link := path.with_name("link")).symlink_to(path)
    halfway("art1").save(link)
    assert link.is_symlink()
    assert (path.stat().st_mode & 0o777, load(path).n_features_in_) == (0o600, 12)
