import json

import pytest

from rfair_sql import RFairError
from rfair_sql._io.limits import LINE_BYTES

HALF = ("x" * 1023 + "\n") * (LINE_BYTES // 2048)


@pytest.mark.parametrize("name", ["r.csv", "r.jsonl", "r.json"])
def test_a_row_just_past_the_limit_is_refused(reader, name):
    records = [{"a": "", "b": ""}, {"a": "x" * LINE_BYTES, "b": ""}]
    content = {
        "r.csv": f'a,b\n"{HALF}","{HALF}"\n',
        "r.jsonl": "\n".join(map(json.dumps, records)),
        "r.json": json.dumps(records),
    }
    with pytest.raises(RFairError, match="longer than the limit of 16 MiB"):
        reader.file(content[name], name)


def test_the_limit_is_on_a_record_and_not_on_a_document_of_one_line(reader):
    document = json.dumps({"reviews": [{"n": n, "text": HALF} for n in range(3)]})
    assert reader.file(document, "r.json", records="reviews").column("n") == [0, 1, 2]
