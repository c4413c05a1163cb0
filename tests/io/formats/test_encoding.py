# ruff: noqa: RUF001
import json

import pytest

from rfair_sql import RFairError, RFairWarning
from rfair_sql._io import read_apart
from rfair_sql._io.formats.trec import TrecFiles

REVIEWS = {
    "cp1251": "Отличный товар, рекомендую",
    "koi8-r": "Отличный товар, рекомендую",
    "cp1250": "Świetny produkt, gorąco polecam każdemu",
    "cp1253": "Πολύ καλό προϊόν",
    "cp1254": "Çok güzel bir ürün, teşekkürler",
    "cp1255": "מוצר מצוין",
    "cp1256": "منتج ممتاز جدا",
    "cp874": "สินค้าดีมาก",
    "shift_jis": "とても良い商品です。ポイントも十分",
    "euc-jp": "とても良い商品です",
    "gb18030": "质量很好，非常满意",
    "big5": "品質很好，非常滿意",
    "euc-kr": "정말 좋은 제품입니다",
    "utf-16-le": "Zürich",
    "utf-32": "Zürich",
}
# Left to itself, the detector takes most of these for another encoding.
WESTERN = ["Genève", "très bien", "naïve", "Tromsø", "Straße", "20°C", "it’s", "€€€", "•••", "©®"]


def notes(text, rows):
    """One in a hundred has the text."""
    return [text if row % 100 == 0 else "fine" for row in range(rows)]


def as_csv(cells):
    return "item_id,date,note\n" + "".join(f'7,2021-03-14,"{cell}"\n' for cell in cells)


def as_json(cells):
    return json.dumps([{"item_id": 7, "note": cell} for cell in cells], ensure_ascii=False)


@pytest.mark.parametrize("encoding", REVIEWS)
@pytest.mark.parametrize(("name", "written"), [("r.csv", as_csv), ("r.json", as_json)])
def test_the_encoding_is_detected_among_rows_of_ascii(reader, encoding, name, written):
    cells = notes(REVIEWS[encoding], 300)
    assert reader.file(written(cells).encode(encoding), name).column("note") == cells
    assert ("--encoding" in reader.warnings) != encoding.startswith("utf")


@pytest.mark.parametrize("encoding", ["cp1251", "koi8-r"])
def test_the_encoding_of_qrels_is_detected(reader, encoding):
    path = reader.save("погода 0 новости 1\nпогода 0 прогноз 0\n".encode(encoding), "a.qrels")
    with pytest.warns(RFairWarning, match="'погода'"):
        judgments = read_apart(TrecFiles([path], "qrels"), "judgments", [])
    assert judgments["candidate_id"].to_pylist() == ["новости", "прогноз"]


@pytest.mark.parametrize("word", WESTERN)
def test_a_few_western_words_stay_windows_1252(reader, word):
    assert reader.file(as_csv([word]).encode("cp1252")).column("note") == [word]


@pytest.mark.parametrize(
    "text", ["é", "a+AGE-b", "é ~{<:Ky2;~}", "é~{VPND~}", "é\x0b", "ID3é", "<meta charset=koi8-r>é"]
)
def test_utf8_is_not_taken_for_what_its_text_resembles(reader, text):
    assert reader.file(as_csv([text])).column("note") == [text]
    assert not reader.warnings


def test_a_close_call_names_the_encoding_to_give(reader):
    content = as_csv(["Plzeň"]).encode("cp1250")
    assert all(part in reader.file(content).warnings for part in ("Plzeò", "'Windows-1250'"))
    assert reader.file(content, encoding="Windows-1250").column("note") == ["Plzeň"]
    assert not reader.warnings


def test_bytes_that_the_given_encoding_lacks_are_refused(reader):
    with pytest.raises(RFairError, match=r"reviews\.csv.*--encoding"):
        reader.file(as_csv(["plain", "é"]).encode("cp1252"), encoding="utf-8")


def test_an_accent_far_into_an_ascii_file(reader):
    content = as_csv(["x" * 1000] * 5000 + ["Zürich"])
    assert reader.file(content).column("note")[-1] == "Zürich"
    with pytest.raises(RFairError, match="--encoding"):
        reader.file(content.encode("cp1252"))
