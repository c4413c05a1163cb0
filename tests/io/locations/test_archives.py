"""Archives as other programs pack them, and as a bad disk or line leaves them."""

import gzip
import io
import tarfile
import zipfile

import pytest

from rfair_sql import RFairError
from rfair_sql._io.locations.archives import Unpacked

FILES = {"a.csv": b"item_id,votes\nfirst,1\n", "b.csv": b"item_id,votes\nsecond,2\n"}


def tar(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zipped(files, **last_entry):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for name, value in last_entry.items():
            setattr(archive.filelist[-1], name, value)
    return packed.getvalue()


@pytest.fixture(params=["dump.tar.gz", "dump.tar", "dump.zip"])
def unpack(request, tmp_path):
    def unpack(content):
        path = tmp_path / request.param
        path.write_bytes(zipped({"dump.tar": content}) if path.suffix == ".zip" else content)
        unpacked = Unpacked(path, lambda _: True)
        return {file.name: file.read_bytes() for file in unpacked.files}

    return unpack


def test_every_gzip_member_is_read(unpack):
    whole = tar(FILES)
    assert unpack(gzip.compress(whole[:700]) + gzip.compress(whole[700:])) == FILES
    assert unpack(b"".join(gzip.compress(tar(dict([each]))) for each in FILES.items())) == FILES


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(tar(FILES), 0).replace(b"first", b"fir5t"),
        gzip.compress(tar(FILES))[:-4],
        tar(FILES).replace(b"b.csv", b"c.csv"),
        tar(FILES)[:1024],
        b"",
    ],
    ids=["a flipped byte", "a cut checksum", "a damaged header", "cut between files", "empty"],
)
def test_damage_is_never_read_as_data(unpack, content):
    with pytest.raises(RFairError, match=r"^Cannot unpack .*cut off or damaged.*again\.$"):
        unpack(content)


@pytest.mark.parametrize(
    ("name", "text"), [("r.csv.gz", FILES["a.csv"]), ("r.jsonl.gz", b'{"item_id": "first"}\n')]
)
def test_the_checksum_of_a_single_file(reader, name, text):
    text += text.splitlines(keepends=True)[-1].replace(b"first", b"other") * 600_000
    with pytest.raises(RFairError, match="gzip"):
        reader.file(gzip.compress(text, 0).replace(b"first", b"fir5t"), name)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"compress_type": 9}, "compressed with Deflate64.*Unpack it yourself"),
        ({"compress_type": 6}, "compressed with the method 6"),
        ({"flag_bits": 1}, "locked with a password"),
    ],
)
def test_a_zip_that_cannot_be_read_names_the_cause(reader, entry, message):
    for name in ("r.zip", "r.xlsx"):
        with pytest.raises(RFairError, match=message):
            reader.file(zipped({"a.csv": b"x"}, **entry), name)
    path = reader.save(zipped(FILES, **entry), "dump.zip")
    assert len(Unpacked(path, lambda name: name == "a.csv").files) == 1
    with pytest.raises(RFairError, match=message):
        Unpacked(path, lambda _: True)
