import pytest
from hypothesis import given
from hypothesis import strategies as st

from rfair_sql._infer.gender import guess_gender

pytest.importorskip("gender_guesser", reason="needs the gender extra")

USER_NAMES = {
    "female": [
        *("emily l.", "Susan123", "Dr. Anna K", "dr.anna", "SusanK", "susan_b", 'Fatima "AA"'),
        *("Zoë84", "Zoe", "RENÉE", "Rene\u0301e", "Ánna", "Mary-Jane", "Mrs. Olga P", "★ Linda ★"),
    ],
    "male": ["JOSE", "josé y", "Lukasz", "Francois", "Soren", "Smith, John", "Mr John", "Al Smith"],
    "andy": ["Pat77", "casey j"],
    "unknown": [
        *("Amazon Customer", "Kindle Customer", "Cliente de Amazon", "shopper281", "Anonymous"),
        *("", "123", "N. E.", "J. Thomas", "AL", "Dr.", "The Reader", "My two cents", "xqzt"),
        *("Robin", "Mrs. James", "John & Mary", "John and Mary", "Thomas, Mary", "Mary's son"),
    ],
}


@pytest.mark.parametrize(
    ("user_name", "wanted"), [(name, label) for label in USER_NAMES for name in USER_NAMES[label]]
)
def test_forms_of_user_names(user_name, wanted):
    assert guess_gender(user_name) == wanted


@given(st.text())
def test_any_text_gets_one_of_the_four_labels(user_name):
    assert guess_gender(user_name) in USER_NAMES
