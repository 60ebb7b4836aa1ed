"""The summary and the page, as someone would work in them. The page is clicked in Chromium."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import resonart
from commands import run, summary_of, written
from rdkit import Chem
from resonart import ART1, AgglomerativeART, log_tokens
from resonart.report import Summary, page, write_report

pytestmark = pytest.mark.usefixtures("in_a_new_folder")
HOSTILE = '=1+1</script><img src=x onerror="document.title=1">'
NCI = Path(__file__).parents[1] / "examples" / "nci.smi"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser):
    """Any error on the page, or a request for anything but itself, fails the test."""
    faults = []

    def opened(path, has_script=True):
        tab = browser.new_context(java_script_enabled=has_script).new_page()
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda message: faults.append(message.text))
        tab.on("request", lambda sent: sent.url == uri or faults.append(sent.url))
        tab.goto(uri := Path(path).resolve().as_uri())
        if has_script:
            tab.wait_for_selector("#search")
        return tab

    yield opened
    assert not faults


def column(tab, place):
    return tab.locator(f"#clusters > tbody > tr > td:nth-child({place})").all_inner_texts()


def exported(tab, what):
    with tab.expect_download() as download:
        tab.click(f"#export-{what}")
    return pd.read_csv(download.value.path())


def series():
    """Two active series that share half of their bits, and a large idle one."""
    rows = [{*range(8), 100 + at % 2, *[200] * (at > 6)} for at in range(12)]
    rows += [{*range(4), *range(20, 24)}] * 9 + [set(range(40, 48))] * 60
    sets = [set(map(str, row)) for row in rows]
    hits = np.array([0, 0, *[1] * 19, *[0] * 60])
    ids = [HOSTILE if row == 8 else f"m{row}" for row in range(81)]
    return AgglomerativeART(ART1(0.7)).fit(sets), sets, {"ids": ids, "outcome": hits}


def test_the_table_sorts_searches_opens_and_exports(opened):
    model, sets, about = series()
    write_report(model, sets, "a.html", **about)
    tab = opened("a.html")
    assert (column(tab, 3), column(tab, 5)) == (["9", "12", "60"], ["9", "10", "0"])
    tab.get_by_role("button", name="size").click()
    assert column(tab, 3) == ["60", "12", "9"]
    tab.get_by_role("button", name="size").click()
    assert column(tab, 3) == ["9", "12", "60"]
    tab.get_by_role("link", name="Family 2").click()
    assert column(tab, 3) == ["9", "12"]
    tab.fill("#search", "ONERROR")
    tab.locator("#clusters tbody button").first.click()
    assert tab.locator(".members .high td").first.inner_text() == HOSTILE
    tab.get_by_label("Select cluster 1").check()
    tab.fill("#search", "")
    assert exported(tab, "clusters")[["cluster", "positives"]].to_numpy().tolist() == [[1, 10]]
    members = exported(tab, "members")
    assert members["outcome"].tolist() == [1] * 10 + [0] * 2
    assert members["similarity"][:10].is_monotonic_decreasing
    assert members["similarity"].nunique() > 2
    assert f"'{HOSTILE}" in members["id"].tolist()
    assert tab.title() == "3 clusters"


def test_without_its_script_the_page_lists_the_clusters_and_leads_with_the_actives(opened):
    model, sets, about = series()
    write_report(model, sets, "a.html", **about)
    tab = opened("a.html", has_script=False)
    assert column(tab, 2) == ["9", "12", "60"]
    assert not tab.is_visible("#search")
    assert tab.locator(".family #cluster-1 .hit").count() == 4
    assert "with 21 rows, of which 19 are positive" in tab.locator(".family > p").inner_text()


def test_a_page_without_room_for_all_members_keeps_the_telling_ones_and_says_so(
    opened, monkeypatch
):
    monkeypatch.setattr(page, "MOST_BYTES", 0)  # A mebibyte is always left for the table.
    rng, kinds = np.random.default_rng(0), np.append([0] * 300, np.arange(40_000) % 250 + 1)
    X, ids = np.eye(251, dtype=bool)[kinds], [rng.bytes(40).hex() for _ in kinds]
    write_report(ART1().fit(X), X, "a.html", ids=ids, outcome=kinds == 0)
    assert Path("a.html").stat().st_size < 2**20 + 200_000
    tab = opened("a.html")
    assert "This page holds only" in tab.inner_text("#status")
    tab.click("#more")
    assert len(column(tab, 2)) == 251
    sizes = exported(tab, "members")["cluster"].value_counts()
    assert (sizes[0], len(sizes), sizes[1] < 160) == (300, 251, True)


def customers():
    """Four segments, of which two differ only in a fourth column."""
    rng, kind = np.random.default_rng(0), np.arange(1600) % 4
    is_online = kind > 0
    table = pd.DataFrame({"backup": np.where(is_online, "yes, daily", "no internet service")})
    table["internet"] = np.where(is_online, "fibre", "none")
    table["gender"] = "female"
    table.loc[:9, "gender"] = "male"
    for name in ("tenure", "spend", "calls"):
        table[name] = np.where(kind > 1, 50, 10) + rng.normal(size=1600).round(2)
    table["contract"] = np.where(kind == 3, "yearly", "monthly")
    table["left"] = np.where(rng.random(1600) < np.array([0.25, 0.6, 0.2, 0.01])[kind], "yes", "no")
    return table


def test_segments_have_their_own_names_in_the_users_words_and_low_rates_count(opened):
    customers().to_csv("a.csv", index=False)
    summary = summary_of("a.csv", "--outcome", "left", "--clusters", 4, "--report", "a.html")
    assert summary["stands_out"][:2].tolist() == ["above", "below"]
    assert summary["rate"][1] < 0.03
    words = summary["description"].str.replace(r" \(.*?\)", "", regex=True)
    assert words.map(lambda text: frozenset(text.split(", "))).is_unique
    assert any(text.startswith("internet is none") for text in words)
    assert not words.str.contains("not |=|backup is no").any()
    tab = opened("a.html")
    lines = [line.split("\t") for line in tab.inner_text(".segments").splitlines()]
    [contracts] = [line for line in lines if line[0] == "contract"]
    assert contracts[1:4] == ["monthly (75%)", "monthly (100%)", "yearly (100%)"]
    assert "gender: female" in (text := tab.inner_text("body"))
    assert "gender=" not in text


def test_every_series_that_stands_out_has_its_substructure(monkeypatch):
    monkeypatch.setattr("resonart.report.summary.SHOWN_ENRICHED", 2)
    monkeypatch.setattr("resonart.report.summary.SHOWN_CLUSTERS", 2)
    table = pd.read_csv(NCI, sep=r"\s+", names=["smiles", "id"], nrows=2000)
    table["hit"] = table["smiles"].str.contains("S")
    summary = Summary(model := resonart.cluster(table, ignore="hit"), table, outcome="hit")
    found = summary.table.to_pandas()
    leading = found[found["stands_out"] == "above"]
    assert 5 < len(leading) == leading.index.max() + 1
    assert leading["p_value"].is_monotonic_increasing
    for row in leading.itertuples():
        members, core = table[model.labels_ == row.cluster], Chem.MolFromSmarts(row.description)
        assert all(Chem.MolFromSmiles(at).HasSubstructMatch(core) for at in members["smiles"])
        assert members["hit"].sum() == row.positives


def test_a_summary_shows_itself_in_a_notebook_with_text_as_text():
    model, sets, about = series()
    shown = Summary(model, sets, ids=[HOSTILE] * 81, outcome=about["outcome"])._repr_html_()
    assert (shown.count("<tr>"), shown.count("&lt;img"), shown.count("<img")) == (4, 3, 0)


@pytest.mark.parametrize("options", [(), ("--one-pass",)])
def test_a_logs_clusters_are_templates(options):
    names = ["ann", "bob", "cy"]
    lines = [
        f"Jan 5 10:0{at}:00 sshd: user {at_name} logged in from 10.0.0.{at}"
        for at, at_name in enumerate(names)
    ]
    lines += [f'{{"msg": "disk {at} full", "id": "a{at}f"}}' for at in range(2)]
    lines += ["ERROR:db:GET /cart 503 after 20 ms"]
    summary = summary_of(written("a.log", "\n".join(lines)), *options)
    assert summary["description"].tolist() == [
        "<*> sshd: user <*> logged in from <*>",
        '{"msg": "disk <*> full", "id": "<*>"}',
        "ERROR:db:GET /cart 503 after <*> ms",
    ]


def test_lines_of_one_shape_get_their_own_status():
    lines = [f"GET /a/{at:x} {status} {at} bytes" for status in (200, 404, 503) for at in (17, 500)]
    tokens = list(map(log_tokens, lines))
    assert tokens[::2] == tokens[1::2]
    assert ["GET (1 of 3)" in tokens[0], "GET (1 of 3; 404)" in tokens[2]] == [True, True]


def test_later_rows_with_a_new_category_are_summarised():
    (table := customers()).to_csv("a.csv", index=False)
    run("cluster", "a.csv", "--ignore", "left", "--clusters", 4, "--save", "m.art")
    table.loc[:5, "contract"] = "weekly"
    table.to_csv("b.csv", index=False)
    run("predict", "m.art", "b.csv", "--summary", "s.csv", "--report", "b.html")
    assert pd.read_csv("s.csv")["description"].str.contains("contract is yearly").sum() == 1
