import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from commands import column_of, labels_of, run, written
from resonart import ART1, log_tokens
from resonart.cli import commands

pytestmark = pytest.mark.usefixtures("in_a_new_folder")


def access(request, status, agent="curl/8.4.0"):
    return (
        f'10.0.0.7 - - [30/Nov/2026:23:20:01 +0000] "{request} HTTP/1.1" {status} 512 "-" "{agent}"'
    )


def record(message):
    return json.dumps({"time": "2026-11-30T23:20:54Z", "level": "info", "message": message})


#: A line, one of its kind, and one that is new.
KINDS = [
    (
        "Nov 30 23:20:49 web2 sshd[281]: Accepted password for una from 10.2.1.8 port 57688",
        "Dec  1 00:02:01 web1 sshd[7]: Accepted password for bob from 10.9.1.1 port 22",
        "Dec  1 00:02:02 web1 sshd[7]: Failed password for bob from 10.9.1.1 port 22",
    ),
    (
        access("GET /search?q=hat", 200),
        access("GET /search?q=red+lamp", 200, "Mozilla/5.0 (X11; Linux x86_64) Gecko Firefox/121"),
        access("GET /search?q=hat", 503),
    ),
    (record("job 1feb02a0 done"), record("job deadbeef done"), record("job 1feb02a0 paused")),
    ("mail to a@example.com sent", "mail to b@example.org sent", "mail queue is full"),
    tuple(f"the link to the main store was {word}" for word in ("made", "remade", "lost")),
    *(
        tuple(f"12:00 the job of the nightly queue on this host said {word}" for word in words)
        for words in [
            ("Success", "Done", "OutOfMemoryError"),
            ("to you Success", "to you Done", "to you java.io.IOException"),
            ("ok fine", "ok good", "ok ERR_CONNECTION_RESET"),
        ]
    ),
    ("INFO:root:Queue is empty", "INFO:root:Queue is empty 3", "ERROR:root:Queue is empty"),
    tuple(
        f"[core:{level}] [pid 1] the child of a:b:c is gone"
        for level in ("info", "notice", "error")
    ),
    tuple(f"{level}0105 10:00:01 7 a.go:9] the pod is not ready" for level in "IIE"),
    tuple(
        f"compute [instance: d5] VM {verb} (Lifecycle Event)"
        for verb in ("Paused", "Paused", "Resumed")
    ),
    (
        "status libfoo:all now:installed",
        "status libbar:amd64 now:installed",
        "status a:b now:removed",
    ),
    ("12:00:01", "12:00:02 7", "12:00:03 up"),
]
LINES = [line for kinds in KINDS for line in kinds]


@pytest.mark.parametrize("lines", KINDS)
def test_what_varies_makes_no_new_kind_and_trouble_does(lines):
    assert ART1(0.8).partial_fit(list(map(log_tokens, lines))).labels_.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    "form",
    [
        "GET /orders {} {} ms - 12",
        "INFO POST /orders/5 -> {} in {} ms",
        '[GIN] 2026/11/30 - 23:20:01 | {} |  {}ms | 10.0.0.7 | GET  "/orders"',
        "GET /orders HTTP/1.1 {} {}",
    ],
)
def test_a_failing_status_is_new_and_a_like_amount_is_not(form):
    lines = [form.format(*numbers) for numbers in [(200, 3), (200, 503), (503, 3)]]
    assert ART1(0.8).partial_fit(list(map(log_tokens, lines))).labels_.tolist() == [0, 0, 1]
    assert log_tokens("GET /orders 503 ms") == log_tokens("GET /orders 3 ms")


def test_a_stream_shows_each_line_by_its_number_and_outlasts_bad_bytes():
    content = b"\n" + "\n".join(LINES).encode() + b"\nbad \xff\0 byte\n"
    result = CliRunner().invoke(
        commands, ["cluster", "-", "--format", "log", "--one-pass"], content
    )
    assert column_of(result, "new") == ["1", "0", "1"] * len(KINDS) + ["1"]
    assert column_of(result, "line") == [*LINES, "bad \ufffd\ufffd byte"]
    assert column_of(result, "id")[:2] == ["2", "3"]


def test_a_model_of_a_log_reads_later_files_as_logs():
    labels = labels_of(run("cluster", written("a.log", "\n".join(LINES)), "--save", "m.art"))
    assert len(set(labels)) == 2 * len(KINDS)
    assert labels_of(run("predict", "m.art", Path("a.log").rename("a.1"))) == labels


def test_a_model_of_items_goes_on_reading_items():
    run("cluster", written("a.log", "a 1\nb 2\n"), "--format", "items", "--save", "m.art")
    assert sorted(labels_of(run("predict", "m.art", "a.log"))) == [0, 1]


def test_accents_are_the_same_however_they_are_stored():
    assert log_tokens("caf\u00e9s open") == log_tokens("cafe\u0301s open")
