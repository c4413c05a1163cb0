"""Made-up ids, names and places."""

import string
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rfair_sql._generate.ranktune import Integers

CITIES = {
    "Philadelphia": (39.9526, -75.1652),
    "New Orleans": (29.9511, -90.0715),
    "Santa Barbara": (34.4208, -119.6982),
}
_NAME_PARTS = (
    "Amber Blue Copper Corner Golden Green Harbor Hidden Little Lucky Old Silver Sunny Velvet",
    "Anchor Basil Fig Fox Garden Heron Lantern Lemon Maple Olive Oven Pepper Spoon Willow",
    "Bakery Bar Bistro Cafe Cantina Deli Diner Grill Kitchen Pizzeria Tavern",
)
_ID_LENGTH = 22
_BYTE_TO_LETTER = (string.ascii_letters + string.digits + "-_").encode() * 4


def item_names(count: int, random: np.random.Generator) -> pa.Array:
    words = [pa.array(part.split()) for part in _NAME_PARTS]
    shape = [len(each) for each in words]
    picks = np.unravel_index(np.resize(random.permutation(np.prod(shape)), count), shape)
    return pc.binary_join_element_wise(*map(pc.take, words, picks), " ")


def short_ids(prefix: str, numbers: Integers) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers + 1).cast(pa.string()), "")


def long_ids(prefix: str, numbers: Integers) -> pa.Array:
    """22 random-looking characters per number, as in Yelp's dump. They need no look-up table."""
    first_word = numbers.astype(np.uint64) * 3 + (zlib.crc32(prefix.encode()) << 32)
    words = np.add.outer(first_word, np.arange(3, dtype=np.uint64))
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        words *= multiplier
        words ^= words >> 30
    letters = words.view(np.uint8)[:, :_ID_LENGTH].tobytes().translate(_BYTE_TO_LETTER)
    fixed = pa.Array.from_buffers(
        pa.binary(_ID_LENGTH), len(numbers), [None, pa.py_buffer(letters)]
    )
    return fixed.cast(pa.binary()).view(pa.string())
