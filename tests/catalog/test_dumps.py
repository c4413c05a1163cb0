"""Dumps as they are downloaded."""

import gc
import gzip
import io
import json
import tarfile
import tempfile
import zipfile

import pytest

import rfair_sql
from rfair_sql import RFairError

REVIEW = {"business_id": "b", "stars": 4, "useful": 1, "date": "2020-01-02"}
YELP = {
    "yelp_academic_dataset_review.json": [
        REVIEW | {"user_id": "u1", "text": "Fine"},
        REVIEW | {"user_id": "u2", "text": "Later", "date": "2021-01-02"},
    ],
    "yelp_academic_dataset_user.json": [
        {"user_id": name, "fans": fans, "review_count": 1, "average_stars": 3.5}
        | {"yelping_since": "2015-01-01", "friends": f"of {name}"}
        for name, fans in (("u1", 0), ("u2", 7))
    ],
    "yelp_academic_dataset_business.json": [{"business_id": "b", "city": "Reno"}],
    "yelp_academic_dataset_tip.json": [{"business_id": "b"}],
}
AMAZON = [{"asin": "A1", "reviewerID": "r", "overall": 5, "unixReviewTime": 1, "helpful": [1, 2]}]


def lines(records, form=json.dumps):
    return "".join(form(record) + "\n" for record in records).encode()


def tar(files, mode="w:gz"):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


FILES = {name: lines(records) for name, records in YELP.items()} | {"user_agreement.pdf": b"%PDF"}
DOWNLOADS = {
    "yelp_dataset.tar": tar(FILES),
    "plain.tar": tar({f"dataset/{name}": content for name, content in FILES.items()}, "w"),
    "yelp_dataset.tgz": tar(FILES | {"._yelp_academic_dataset_review.json": b"\0\5"}),
    "archive.zip": zipped(FILES),
    "Yelp-JSON.zip": zipped(
        {"Yelp JSON/yelp_dataset.tar": tar(FILES), "__MACOSX/._yelp_dataset.tar": b"\0\5"}
    ),
}


@pytest.mark.parametrize("by_folder", [False, True])
@pytest.mark.parametrize("name", DOWNLOADS)
def test_yelp_as_downloaded(audit, tmp_path, name, by_folder):
    (tmp_path / name).write_bytes(DOWNLOADS[name])
    audit.load(tmp_path if by_folder else tmp_path / name, preset="yelp")
    found = audit.sql("SELECT user_id, fans FROM rfair_ranked ORDER BY position").fetchall()
    assert found == [("u2", "6-10"), ("u1", "0")]
    assert audit.sql("SELECT city FROM rfair_items").fetchall() == [("Reno",)]
    assert str(tmp_path / name) in audit.inputs


def test_an_unread_field_comes_from_the_archive_later_and_nothing_stays(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (path := tmp_path / "Yelp-JSON.zip").write_bytes(DOWNLOADS[path.name])
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        audit.load(path, preset="yelp")
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        audit.add_group("said", "concat(reviews.text, ' ', reviewers.friends)")
        found = audit.sql("SELECT said FROM rfair_ranked ORDER BY position").fetchall()
    assert found == [("Later of u2",), ("Fine of u1",)]
    gc.collect()
    assert not list(scratch.iterdir())


def test_an_archive_beside_its_files_is_not_read_twice(audit, tmp_path):
    for name, content in (FILES | {"reviews.zip": DOWNLOADS["archive.zip"]}).items():
        (tmp_path / name).write_bytes(content)
    audit.load(tmp_path, preset="yelp")
    assert audit.sql("SELECT count(*) FROM rfair_ranked").fetchall() == [(2,)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (DOWNLOADS["yelp_dataset.tar"][:200], "cut off"),
        (DOWNLOADS["plain.tar"][:600], "cut off"),
        (tar({"business.json": b"{}"}), "finds no file of reviews"),
        (tar({"a/review.json": b"{}", "b/review.json": b"{}"}), "two files named review.json"),
    ],
    ids=["cut gzip", "cut tar", "no reviews", "one name twice"],
)
def test_a_bad_archive(audit, tmp_path, content, message):
    (path := tmp_path / "yelp.tar").write_bytes(content)
    with pytest.raises(RFairError, match=message):
        audit.load(path, preset="yelp")


def test_amazons_file_of_all_metadata_is_items(audit, tmp_path):
    (tmp_path / "reviews_Toys_5.json.gz").write_bytes(gzip.compress(lines(AMAZON)))
    products = lines([{"asin": "A1", "price": 3.5}, {"asin": "A2"}], repr)
    (tmp_path / "metadata.json.gz").write_bytes(gzip.compress(products))
    audit.load(tmp_path, preset="amazon2014")
    assert audit.sql("SELECT count(*) FROM rfair_ranked").fetchall() == [(1,)]
    found = audit.sql("SELECT asin, price FROM rfair_items ORDER BY asin").fetchall()
    assert found == [("A1", 3.5), ("A2", None)]


@pytest.mark.parametrize("way", ["folder", "glob", "list"])
def test_a_file_beside_its_five_core_is_refused(audit, tmp_path, way):
    paths = [tmp_path / "Toys.json", tmp_path / "Toys_5.json.gz"]
    paths[0].write_bytes(lines(AMAZON))
    paths[1].write_bytes(gzip.compress(lines(AMAZON)))
    source = {"folder": tmp_path, "glob": tmp_path / "Toys*", "list": paths}[way]
    with pytest.raises(RFairError, match=r"Toys_5\.json\.gz is a subset of Toys\.json"):
        audit.load(source, preset="amazon2014")


def test_numbered_parts_are_read_and_a_second_download_is_refused(audit, tmp_path):
    for number in (5, 10):
        (tmp_path / f"part_{number}.json").write_bytes(lines([AMAZON[0] | {"asin": f"A{number}"}]))
    audit.load(tmp_path, preset="amazon2014")
    assert audit.sql("SELECT count(*) FROM rfair_ranked").fetchall() == [(2,)]
    (tmp_path / "part_5 (1).json").write_bytes((tmp_path / "part_5.json").read_bytes())
    with pytest.raises(RFairError, match="copies of one file"):
        audit.load(tmp_path, preset="amazon2014")
