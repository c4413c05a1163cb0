"""Files at URLs, against moto's S3 on the loopback interface."""

import json
import os
import threading
import traceback
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError
from tests.support import assert_same_csv, invoke

moto = pytest.importorskip("moto.server", reason="needs moto, and the extra remote")

KEY, SECRET = "MADEUPKEYID", "made-up/secret"
FLAGS = ["--order-by", "votes desc", "--group-by", "tier", "--format", "csv"]


class Metered:
    """Counts the bytes of objects that moto sends, and can hang up halfway through each."""

    def __init__(self):
        self.app = moto.DomainDispatcherApplication(moto.create_backend_app)
        self.sent, self.drops, self.listings = 0, 0, []

    def __call__(self, environ, start_response):
        body = b"".join(self.app(environ, start_response))
        if b"<ListBucketResult" in body[:200]:
            self.listings.append(body.count(b"<Key>") + body.count(b"<CommonPrefixes>"))
        if environ["REQUEST_METHOD"] == "GET" and "." in environ["PATH_INFO"]:
            if self.drops:
                self.drops -= 1
                yield body[: len(body) // 2]
                environ["werkzeug.socket"].shutdown(2)
                return
            self.sent += len(body)
        yield body


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    import boto3
    import fsspec
    from werkzeug.serving import make_server

    folder, meter = tmp_path_factory.mktemp("remote"), Metered()
    server = make_server("127.0.0.1", 0, meter, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    endpoint = f"http://127.0.0.1:{server.server_port}"
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        patch.setenv("AWS_ACCESS_KEY_ID", KEY)
        patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("AWS_MAX_ATTEMPTS", "1")
        patch.setitem(fsspec.config.conf, "s3", {"endpoint_url": endpoint})
        patch.setattr("s3fs.S3FileSystem.retries", 2)
        patch.setattr("rfair_sql._io.locations.web._PAUSES", (0,))
        client = boto3.client("s3", endpoint_url=endpoint)
        client.create_bucket(Bucket="dump")
        for path in written(folder):
            client.upload_file(path, "dump", path.relative_to(folder).as_posix())
        meter.folder = folder
        meter.signed = lambda key: client.generate_presigned_url(
            "get_object", {"Bucket": "dump", "Key": key}
        )
        meter.put = lambda key, body: client.put_object(Bucket="dump", Key=key, Body=body)
        yield meter
    server.shutdown()


def written(folder):
    random = np.random.default_rng(0)
    for name in ("r/year=1/part2", "r/year=1/part10", "r/year=2/part1", "r/_temporary/x", "t/a"):
        rows = pd.DataFrame(
            random.integers(0, [40, 5, 3], (2000, 3)), columns=["item_id", "votes", "tier"]
        )
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        texts = [random.bytes(500).hex() for _ in range(len(rows))]
        rows.assign(text=texts, reviewer_id=random.integers(0, 2**60, len(rows))).to_parquet(
            folder / f"{name}.parquet"
        )
    rows.to_csv(folder / "one.csv.gz", sep=";", index=False)
    pd.DataFrame({"query": "q", "item_id": [3, 1], "position": [1, 2]}).to_parquet(
        folder / "q.parquet"
    )
    (folder / "t/_delta_log").mkdir()
    (folder / "t/_delta_log/0.json").write_text(json.dumps({}))
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.fixture
def s3(served, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    served.sent = served.drops = 0
    served.listings.clear()
    return served


@pytest.mark.parametrize("source", ["r/*/*.parquet", "r"])
def test_a_glob_gives_the_local_table_from_a_fraction_of_the_bytes(s3, source):
    flags = [*FLAGS, "--group-by", "year", "--group-by", "filename"]
    assert_same_csv(
        invoke("audit", f"s3://dump/{source}", *flags), invoke("audit", s3.folder / source, *flags)
    )
    size = sum(path.stat().st_size for path in s3.folder.glob("r/year*/*"))
    print(f"{s3.sent:,} of {size:,} bytes")
    assert 0 < s3.sent < size / 5


@pytest.mark.parametrize("key", ["q.parquet", "one.csv.gz", "r/year=1/part2.parquet"])
def test_one_file_is_found_without_a_listing(s3, reader, key):
    assert reader.source(f"s3://dump/{key}").column("item_id")
    assert not s3.listings


@pytest.mark.parametrize("log", ["_delta_log/0.json", "metadata/1.metadata.json", ".hoodie/a"])
def test_a_table_is_refused_however_its_files_are_found(s3, reader, log):
    lake = f"lake{len(log)}"
    s3.put(f"{lake}/t/{log}", b"{}")
    for key in ("t/data/ab/1.parquet", "u/metadata/1.parquet"):
        s3.put(f"{lake}/{key}", (s3.folder / "q.parquet").read_bytes())
    for pattern in ("**/*.parquet", "*/*/*/*.parquet", "t/data/ab/*.parquet", "t*/**", ""):
        with pytest.raises(RFairError, match=f"^s3://dump/{lake}/t is a table of"):
            reader.source(f"s3://dump/{lake}/{pattern}")
    assert reader.source(f"s3://dump/{lake}/u/**/*.parquet").column("item_id") == [3, 1]


def test_a_text_file_is_cleaned_as_a_local_one(s3):
    local = invoke("audit", s3.folder / "one.csv.gz", *FLAGS)
    assert_same_csv(invoke("audit", "s3://dump/one.csv.gz", *FLAGS), local)
    assert_same_csv(invoke("audit", s3.signed("one.csv.gz"), *FLAGS), local)


def test_a_saved_database_reads_the_files_where_they_lie(s3):
    from rfair_sql._io.locations import remote_system

    first = invoke("audit", "s3://dump/r", *FLAGS, "--db", "a.duckdb")
    remote_system._OBJECTS.clear()  # As in a new process.
    s3.sent = 0
    assert_same_csv(invoke("audit", "--db", "a.duckdb", "--format", "csv"), first)
    assert s3.sent and SECRET.encode() not in Path("a.duckdb").read_bytes()


@pytest.mark.parametrize("is_signed", [False, True])
def test_a_file_that_is_replaced_between_two_calls(s3, audit, is_signed):
    def on_top(tiers, votes):
        rows = pd.DataFrame({"item_id": 1, "tier": tiers, "votes": votes})
        s3.put("changing.parquet", rows.to_parquet(compression=None))
        if not audit.inputs:
            url = s3.signed("changing.parquet") if is_signed else "s3://dump/changing.parquet"
            audit.load(url, order_by="votes desc")
        table = audit.item_fairness("tier").df()
        return table.group_name[table.exp_avg.idxmax()]

    assert on_top(["x", "y"], [2, 1]) == "x"
    assert on_top(["x", "y"], [1, 2]) == "y"
    assert on_top(["x", "y", "z"], [1, 2, 3]) == "z"


def test_credentials_are_stored_nowhere(s3):
    flags = [s3.signed("t/a.parquet"), *FLAGS, "--queries", s3.signed("q.parquet")]
    assert KEY in flags[0]
    local = invoke("audit", s3.folder / "t/a.parquet", *FLAGS, "--queries", s3.folder / "q.parquet")
    assert_same_csv(invoke("audit", *flags), local)
    invoke("audit", *flags, "--db", "a.duckdb", "--report", "r.html", "--save-config", "a.toml")
    stored = [path.read_bytes() for path in Path().iterdir()]
    stored.append(invoke("audit", *flags, "--show-sql").encode())
    assert len(stored) == 4
    assert not [text for text in stored if KEY.encode() in text or b"Signature" in text]
    s3.sent = 0
    invoke("audit", "--db", "a.duckdb")
    assert not s3.sent


def test_errors_name_the_file_and_no_credentials(s3, audit):
    with_user = s3.signed("x").partition("?")[0].replace("://", f"://{KEY}:hush@") + ".csv"
    for url, message in {
        s3.signed("gone.parquet"): "Cannot read http.*/dump/gone.parquet: .*404",
        with_user: "Cannot read http://127.0.0.1:.*/dump/x.csv",
        f"s3://{KEY}:{SECRET}@dump/r": "Take the credentials out of s3://dump/r",
        f"s3://dump/r?s3_access_key_id={KEY}": "Take the credentials out of s3://dump/r",
        "s3://dump/gone/*.parquet": "Found no file",
        "s3://dump/t/*.parquet": "s3://dump/t is a table of Delta Lake",
        "nowhere://a/b.csv": "Cannot read nowhere://a/b.csv",
    }.items():
        with pytest.raises(RFairError, match=message) as caught:
            audit.load(url)
        told = "".join(traceback.format_exception(caught.value))
        assert not [each for each in (KEY, SECRET, "hush", "Signature") if each in told]


@pytest.mark.parametrize(("key", "is_signed"), [("t/a.parquet", True), ("one.csv.gz", False)])
def test_a_dropped_connection_is_an_error_and_changes_nothing(s3, key, is_signed):
    url = s3.signed(key) if is_signed else f"s3://dump/{key}"
    with rfair_sql.connect("a.duckdb") as audit:
        audit.load(pd.DataFrame({"item_id": [1], "position": [1]}))
        s3.drops = 1000
        with pytest.raises(RFairError, match=f"^Cannot read .*{key}.*try again.$") as caught:
            audit.load(url, order_by="votes")
        assert KEY not in f"{caught.value} {caught.value.__cause__}"
        assert audit.sql("SELECT count(*) FROM rfair_reviews").fetchall() == [(1,)]
        s3.drops = 0
        audit.load(url, order_by="votes")
        assert audit.sql("SELECT count(*) FROM rfair_reviews").fetchall() == [(2000,)]
