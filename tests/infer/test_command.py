import subprocess
import sys
import threading
from pathlib import Path

import duckdb
import pytest

from tests.support import assert_same_table, invoke, read_table, real, rfair, shell

ITEM_CSV = ["--level", "item", "--format", "csv"]


def test_gender_from_a_raw_dump_reaches_the_shell(tmp_path):
    pytest.importorskip("gender_guesser", reason="needs the gender extra")
    dump, database = real("data/amazon2018/Gift_Cards_5.json.gz"), tmp_path / "a.duckdb"
    options = ["--preset", "amazon2018", "--infer", "gender", "--group-by", "gender"]
    done = rfair("audit", dump, *options, "--db", database, *ITEM_CSV)
    assert done.returncode == 0, done.stderr
    table = shell("FROM rfair_item_fairness('rfair_ranked', 'gender');", database)
    assert set(table["group_name"]) == {"female", "male", "andy", "unknown"}
    assert_same_table(table, read_table(done.stdout))


def test_a_killed_run_resumes_and_a_finished_one_costs_nothing(tmp_path, server, monkeypatch):
    key = "made-up-key-for-a-test"
    monkeypatch.setenv("MY_KEY", key)
    texts = [f"{'positive' if number % 3 else 'negative'} {number}" for number in range(40)]
    reviews, database = tmp_path / "reviews.csv", tmp_path / "a.duckdb"
    reviews.write_text("text\n" + "\n".join(texts))
    arguments = ["audit", reviews, "--item-id", "1", "--order-by", "source_row", "--db", database]
    arguments += ["--infer", "sentiment=text AS mood", "--infer-model", "tiny", *ITEM_CSV]
    arguments += ["--infer-endpoint", server.url, "--infer-concurrency", "1"]
    arguments += ["--infer-key-variable", "MY_KEY"]
    half_way = threading.Event()

    def stall_half_way(*_):
        if len(server.requests) == 21:
            half_way.set()
            server.hang()

    server.script = stall_half_way
    with subprocess.Popen([Path(sys.executable).with_name("rfair"), *arguments]) as process:
        reached = half_way.wait(120)
        process.kill()
    assert reached
    with duckdb.connect(database) as connection:
        stored = "md5_number(text) IN (SELECT _rfair_digest FROM _rfair_labels)"
        rest = connection.sql(f"SELECT text FROM rfair_reviews WHERE NOT {stored}").df()["text"]
    assert len(rest) == 20

    server.attempts.clear()
    resumed, repeated = rfair(*arguments), rfair(*arguments)
    assert server.attempts == dict.fromkeys(rest, 1)
    assert "labelled now: 0; already stored: 40" in repeated.stderr
    counts = read_table(resumed.stdout).set_index("group_name")["reviews"].to_dict()
    assert counts == {"positive": 26, "negative": 14}
    assert resumed.stdout == repeated.stdout
    assert key.encode() not in database.read_bytes() + resumed.stderr.encode()


def test_a_mistake_in_infer_leaves_no_database(tmp_path):
    reviews, database = tmp_path / "reviews.csv", tmp_path / "a.duckdb"
    reviews.write_text("item_id,position,name\n1,1,Anna\n")
    done = rfair("audit", reviews, "--infer", "gender=nmae", "--db", database)
    assert (done.returncode, database.exists()) == (2, False)
    assert "Did you mean 'name'?" in done.stderr


def test_only_the_sample_reaches_the_model(tmp_path, server):
    texts = [f"{'positive' if number % 3 else 'negative'} {number}" for number in range(200)]
    (tmp_path / "r.csv").write_text("text\n" + "\n".join(texts))
    flags = ["--item-id=1", "--order-by=source_row", "--top-k=all", "--size=30", "--format=csv"]
    flags += ["--infer=sentiment=text", "--infer-model=tiny", f"--infer-endpoint={server.url}"]
    sample = read_table(invoke("sample", tmp_path / "r.csv", *flags))
    assert 15 < len(sample) < 45
    assert set(server.attempts) == set(sample.text)
    assert sample.label.tolist() == [text.split()[0] for text in sample.text]
