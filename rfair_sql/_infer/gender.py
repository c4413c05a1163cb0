"""Guesses a gender from the first name in a user name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from rfair_sql._base.words import UNKNOWN
from rfair_sql._infer.classifier import Classifier, Outcomes, batches, import_extra

_BATCH = 20_000
_CERTAIN = {"female", "male", "andy"}
_WORD = re.compile(r"[^\W\d_]+(?:[-'’][^\W\d_]+)*")
_SEVERAL_PEOPLE = re.compile(r"\w\.?\s*(?:[&+/]|\sand\s)\s*\w", re.IGNORECASE)
_TITLES = {
    **dict.fromkeys(["dr", "doctor", "prof", "professor", "rev", "capt", "sgt", "mx"], UNKNOWN),
    **dict.fromkeys(["mr", "mister", "sir", "uncle", "grandpa", "papa"], "male"),
    **dict.fromkeys(["mrs", "ms", "miss", "lady", "aunt", "grandma", "mama"], "female"),
}
_PLACEHOLDERS = {
    *("amazon", "anon", "anonymous", "buyer", "client", "cliente", "consumer", "customer"),
    *("guest", "kindle", "kunde", "reader", "reviewer", "shopper", "user"),
}
# First names somewhere, but in a user name far more often the start of an English phrase.
_PHRASE_OPENERS = {
    *("an", "be", "do", "go", "happy", "he", "hi", "in", "just", "love", "lucky", "me", "my"),
    *("nice", "no", "not", "on", "one", "real", "so", "the", "to", "true", "you"),
}
# Letters that Unicode does not split into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "\u0131": "i"})


def by_first_name() -> Classifier:
    def label(user_names: Sequence[str]) -> Outcomes:
        for batch in batches(user_names, _BATCH):
            yield {user_name: guess_gender(user_name) for user_name in batch}

    return Classifier("first name, by gender-guesser", label)


def guess_gender(user_name: str) -> str:
    user_name = unicodedata.normalize("NFKC", user_name)
    if _SEVERAL_PEOPLE.search(user_name):
        return UNKNOWN
    # "Thomas, Anna" may be Anna Thomas, and "Thomas, Virginia" Thomas from Virginia.
    parts = [words for part in user_name.split(",") if (words := _WORD.findall(part))]
    guesses = {_guess_from_words(words) for words in parts} - {UNKNOWN}
    return _agreed(guesses) if sum(bool(_look_up(words[0])) for words in parts) < 2 else UNKNOWN


def _guess_from_words(words: list[str]) -> str:
    if _PLACEHOLDERS.intersection(map(str.casefold, words)):
        return UNKNOWN
    by_title = set()
    while words and words[0].casefold() in _TITLES:
        by_title.add(_TITLES[words[0].casefold()])
        words = words[1:]
    guess = _guess_from_first_word(words[0]) if words else UNKNOWN
    # In "Mrs. James" the name is a surname.
    return guess if by_title <= {guess, UNKNOWN} else UNKNOWN


def _guess_from_first_word(word: str) -> str:
    if word.casefold() in _PHRASE_OPENERS or (len(word) <= 2 and not word.istitle()):
        return UNKNOWN  # Two letters, as in "AL" or "jo", may be initials.
    if guess := _look_up(word):
        return guess
    if "-" in word:
        return _agreed({_look_up(part) or UNKNOWN for part in word.split("-")} - {UNKNOWN})
    # A name run together with what follows it, as in "SusanK".
    capital = next((at for at in range(3, len(word)) if word[at].isupper()), None)
    if capital and word[:capital].istitle():
        return _guess_from_words([word[:capital], word[capital:]])
    return UNKNOWN


def _look_up(name: str) -> str | None:
    as_spelt, unaccented = _dictionaries()
    return as_spelt.get(name.lower()) or unaccented.get(_without_accents(name))


@cache
def _dictionaries() -> tuple[dict[str, str], dict[str, str]]:
    """The guess for each first name as it is spelt, and for each with its accents removed."""
    module = import_extra("gender_guesser.detector", extra="gender", packages="gender-guesser")
    detector = module.Detector(case_sensitive=False)
    as_spelt = {}
    spellings = defaultdict(set)
    for name in detector.names:
        guess = detector.get_gender(name)
        as_spelt[name] = guess if guess in _CERTAIN else UNKNOWN
        spellings[_without_accents(name)].add(as_spelt[name])
    return as_spelt, {name: _agreed(guesses) for name, guesses in spellings.items()}


def _without_accents(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold().translate(_PLAIN_LETTERS))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _agreed(guesses: set[str]) -> str:
    return next(iter(guesses)) if len(guesses) == 1 else UNKNOWN
