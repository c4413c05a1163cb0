"""No credential gets past `without_credentials`, and nothing else is lost to it."""

import pytest

from rfair_sql import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._base.urls import without_credentials

PLAIN = "https://example.org/r.csv"
ENDINGS = ["?s=a'hush", '?s="hush"', "?s=a hush", "?s=(a)hush).", "?hush", "#token=hush"]
ENDINGS += ["?s=a', hush", "?to=a@b.org&s=hush", ";jsessionid=hush", "%3Fs%3Dhush", "?s=a\\hush"]
USERS = ["hush", "me:hush", "me:a/hush", "me:a@hush", "me:a@hush/b", "me:a?hush", "me:a#hush"]
USERS += ["me:a'hush", "me:a hush", "me@b.org:a/hush", "me::hush", ":hush", "me:a%40hush"]
URLS = {PLAIN + ending: PLAIN for ending in ENDINGS}
URLS |= {PLAIN.replace("//", f"//{user}@"): PLAIN for user in USERS}
URLS |= {
    "http://example.org:80?to=a@b.org&s=hush": "http://example.org:80",
    "https://me:hush@example.org/a@1/r.csv": "https://example.org/a@1/r.csv",
    "https://me:hush@nas/r.csv?to=a@b&s=hush": "https://nas/r.csv",
    "HTTPS://example.org/my file.csv?s=hush": "HTTPS://example.org/my file.csv",
    "gs://lake/r.csv?X-Goog-Signature=hush": "gs://lake/r.csv",
    f"simplecache::{PLAIN}?s=a hush": f"simplecache::{PLAIN}",
    "zip://a.csv::https://me:hush@b.org/r.zip?s=hush": "zip://a.csv::https://b.org/r.zip",
    "https://a.org/https%3A%2F%2Fme%3Ahush%40b.org%2Fr": "https://a.org/https%3A%2F%2Fb.org%2Fr",
}


@pytest.mark.parametrize(("url", "shown"), URLS.items())
def test_a_url_alone_in_sql_and_in_a_librarys_error(url, shown):
    assert without_credentials(url) == shown
    assert without_credentials(f"FROM f({literal(url)}, 'a?')") == f"FROM f('{shown}', 'a?')"
    assert without_credentials(f"403, url={url!r}").replace('"', "'") == f"403, url='{shown}'"


@pytest.mark.parametrize("query", ["s=a'hush", "s=(hush)", "a=b c&s=hush"])
@pytest.mark.parametrize("message", ["Cannot read {}: no.", "{} is empty (see {}).", "See {}, or?"])
def test_a_message_keeps_its_other_words(message, query):
    url = f"{PLAIN}?{query}"
    said = str(RFairError(message.format(url, url)))
    assert said.replace(")", "") == message.format(PLAIN, PLAIN).replace(")", "")


@pytest.mark.parametrize(
    "text",
    [
        "s3://lake/part-?.parquet",
        "s3://lake/a#1/me@b.org/r.csv",
        "http://[::1]:80/a@1/r.csv",
        "http://localhost:80/a@1/r.csv",
        "abfss://box@lake.dfs.core.windows.net/r.csv",
        f"Found no column 'x' in {PLAIN}. Did you mean 'y'?",
        f"{PLAIN}, line 2: 'me@b.org' and '#NAME?' are no ids.",
    ],
)
def test_what_is_no_credential_stays(text):
    assert str(RFairError(text)) == text
    assert " " in text or without_credentials(text) == text
