"""Finds the encoding of a text file, with one call of the detector."""

import re

_WESTERN = "Windows-1252"
# On a few accented words the detector is guessing: it takes `Genève` for Czech. Its wrong guesses
# lead Windows-1252 by less than this, and a sentence in another encoding leads by more.
_CLEAR_LEAD = 0.05
# None of these separators can be the second byte of a character, as `|` can in Shift-JIS.
_CELL = re.compile(rb'[^\0-\x1f",;<>]+')


def likely_encodings(start: bytes) -> list[str]:
    """The encoding to read these bytes in, then a close rival if there is one. Empty if binary."""
    import chardet  # Slow to load, and Parquet has no need of it.

    sample = _telling_part(start)
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=len(sample) + 1,
        # The code pages of DOS, old Macs and mainframes would win on cells such as `€€€`.
        encoding_era=chardet.EncodingEra.MODERN_WEB,
    )
    confidence = {each["encoding"]: each["confidence"] for each in guesses}
    if (best := guesses[0]["encoding"]) is None:
        return []
    is_clear = confidence[best] - confidence.get(_WESTERN, 0) >= _CLEAR_LEAD
    if is_clear or best == _WESTERN or "\ufffd" in sample.decode(_WESTERN, "replace"):
        return [best]
    return [_WESTERN, best]


def _telling_part(start: bytes) -> bytes:
    """The distinct cells that are not ASCII. Ids and numbers would drown them."""
    if b"\0" in start:  # UTF-16 or binary, which show in the bytes between the cells.
        return start
    cells = _CELL.findall(b"\n".join(line for line in start.splitlines() if not line.isascii()))
    return b" ".join(cell for cell in dict.fromkeys(cells) if not cell.isascii())
