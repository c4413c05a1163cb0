import json
from dataclasses import asdict
from datetime import date

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rfair_sql import RFairError
from rfair_sql._db.engine import Engine
from rfair_sql._io import Reading, read, require_parsed

TEXT = {"item_id": ["a", "a", "b"], "date": ["2/13/2020", "10/1/2019", ""], "n": ["9", "10", "NA"]}
PARSED = [(date(2020, 2, 13), 9, 1), (date(2019, 10, 1), 10, 2), (None, None, 3)]


def parquet(reader, name, **columns):
    path = reader.save(b"", name)
    pq.write_table(pa.table(columns), path)
    return path


def is_view(reader):
    return reader.engine.value("SELECT count(*) FROM duckdb_views WHERE NOT temporary") == 1


def as_table(reader, kind, name):
    reader.engine.connection.register("frame", pa.table(TEXT))
    reader.engine.run(f"CREATE {kind} {name} AS FROM frame")
    return name.replace('"', "")


SOURCES = {
    "pandas": lambda reader: pd.DataFrame(TEXT),
    "pandas with an index": lambda reader: pd.DataFrame(TEXT).set_index("n"),
    "pandas categories": lambda reader: pd.DataFrame(TEXT).astype("category"),
    "polars": lambda reader: pl.DataFrame(TEXT),
    "lazy polars": lambda reader: pl.LazyFrame(TEXT),
    "polars categories": lambda reader: pl.DataFrame(TEXT).cast(pl.Categorical),
    "arrow": lambda reader: pa.table(TEXT),
    "relation": lambda reader: reader.engine.connection.from_arrow(pa.table(TEXT)),
    "foreign relation": lambda reader: duckdb.from_arrow(pa.table(TEXT)),
    "table": lambda reader: as_table(reader, "TABLE", '"my reviews"'),
    "qualified table": lambda reader: as_table(reader, "TABLE", "main.mine"),
    "temporary view": lambda reader: as_table(reader, "TEMP VIEW", "mine"),
    "parquet": lambda reader: parquet(reader, "it's [1].parquet", **TEXT),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_text_that_ranks_is_converted_in_every_source(reader, kind):
    reader.source(SOURCES[kind](reader), ranks=["DATE", "n", "absent"])
    assert reader.rows("date, n, source_row") == PARSED


def test_parquet_stays_in_place_unless_copied(reader):
    path = parquet(reader, "a.parquet", **TEXT)
    assert is_view(reader.source(path))
    assert reader.column("n") == TEXT["n"]
    assert not is_view(reader.source(path, copy=True))


def test_a_saved_view_works_elsewhere_and_converts_later(reader, monkeypatch):
    parquet(reader, "a.parquet", **TEXT)
    monkeypatch.chdir(reader.folder)
    with duckdb.connect("audit.duckdb") as connection:
        reading = read(Engine(connection), "a.parquet", name="rfair_reviews", options={})
    monkeypatch.chdir("/")
    for column in ("date", "n"):
        with duckdb.connect(reader.folder / "audit.duckdb") as connection:
            saved = Reading(**json.loads(json.dumps(asdict(reading))))
            require_parsed(Engine(connection), "rfair_reviews", saved, [column], option="a query")
    with duckdb.connect(reader.folder / "audit.duckdb") as connection:
        assert connection.sql("SELECT date, n, source_row FROM rfair_reviews").fetchall() == PARSED


def test_hive_partitions_with_differing_columns(reader):
    parquet(reader, "dump/shop=007/part-10.parquet", n=[3], extra=["x"])
    parquet(reader, "dump/shop=007/part-2.parquet", n=[1, 2])
    parquet(reader, "dump/shop=12/part-1.parquet", n=[4.5])
    reader.save("", "dump/_SUCCESS")
    reader.save("", "dump/shop=12/._part-1.parquet")
    reader.source(reader.folder / "dump")
    assert reader.rows("shop, n, extra") == [
        ("007", 1, None), ("007", 2, None), ("007", 3, "x"), ("12", 4.5, None)
    ]  # fmt: skip
    assert reader.column("filename")[-1] == "shop=12/part-1.parquet"
    assert "'extra'" in reader.warnings
    pruned = reader.engine.value("SELECT source_row FROM rfair_reviews WHERE shop = '12'")
    assert pruned == reader.column("source_row")[-1]


def test_a_sources_own_special_columns_win(reader):
    for number in (1, 2):
        parquet(reader, f"{number}.parquet", filename=[f"own {number}"], n=[number])
    assert reader.source(reader.folder / "*.parquet").column("filename") == ["own 1", "own 2"]
    path = parquet(reader, "own.parquet", source_row=[2.0, 1.0], n=[1, 2])
    assert reader.source(path).rows("n, typeof(source_row)") == [(2, "BIGINT"), (1, "BIGINT")]
    assert reader.file("n,source_row\n1,9\n2,3\n").column("n") == [2, 1]
    with pytest.raises(RFairError, match=r"source_row .* whole number"):
        reader.file("n,source_row\n1,9\n2,\n")


def test_a_file_per_item(reader):
    reader.save("n,by\n1,Ann\n2,Bo\n", "shops/page2.csv")
    reader.save("n,by\n3,Cy\n", "shops/page3.csv")
    reader.save("BY;n\nDi;4,5\n".encode("utf-16"), "shops/page10.csv")
    reader.save("Notes", "shops/README.md")
    reader.source(reader.folder / "shops")
    assert reader.rows('filename, n, "by", source_row') == [
        ("page2.csv", 1, "Ann", 1),
        ("page2.csv", 2, "Bo", 2),
        ("page3.csv", 3, "Cy", 3),
        ("page10.csv", 4.5, "Di", 4),
    ]


def test_a_column_is_one_however_each_file_spells_it(reader):
    paths = [reader.save("Up Votes\n1\n", "a.csv"), reader.save("up_votes\n2\n", "b.csv")]
    assert reader.source(paths).column('"Up Votes"') == [1, 2]


def test_a_file_that_is_there_twice_is_refused_unless_ids_show_the_copies(reader):
    def twice(content):
        return [reader.save(content, name) for name in ("a.csv", "a (1).csv")]

    with pytest.raises(RFairError, match="hold the same rows"):
        reader.source(twice("item_id,n\na,1\n"))
    assert reader.source(twice("item_id,n\na,1\n"), keys=["filename"]).column("n") == [1, 1]
    assert reader.source(twice("item_id,n\na,1\n"), keys=["item_id", "n"]).column("n") == ["1"] * 2
    assert reader.source([*twice("n,m\n"), reader.save("n,m\n1,2\n")]).column("n") == [1]


def test_xml_is_not_read_as_csv(reader):
    with pytest.raises(RFairError, match="is XML"):
        reader.file('<?xml version="1.0"?>\n<posts/>', "posts.xml")


def test_a_bad_value_is_traced_to_its_own_file(reader):
    paths = [reader.save("n\n1\n2\n", "b.csv"), reader.save('{"n": 3}\n{"n": "x"}', "a.json")]
    with pytest.raises(RFairError, match=r"'x', in data row 2 of a\.json"):
        reader.source(paths, ranks=["n"])


def test_sources_that_cannot_be_read(reader):
    whole = parquet(reader, "reviews.parquet", **TEXT)
    for source, message in [
        (reader.folder / "reveiws.parquet", "Did you mean 'reviews.parquet'"),
        (reader.save(whole.read_bytes()[:-9], "cut/a.parquet"), "cut off"),
        (reader.save("a,b", "text/a.parquet"), "not Parquet"),
        ([whole, reader.save("a\n1", "a.csv")], "together with Parquet"),
        (reader.folder, "mixes csv and parquet"),
        (reader.save("", "empty/README").parent, "holds no"),
        ([], "empty"),
        ({"a": [1]}, "Cannot read a dict"),
    ]:
        with pytest.raises(RFairError, match=message):
            reader.source(source)
