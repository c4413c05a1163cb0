"""Brings the options that an earlier release's config files and presets hold up to date."""

from collections.abc import Mapping
from typing import Any

from rfair_sql._base.errors import RFairError

# A preset spells an option as Python does, and a config file as the command line does.
_RENAMED = {"ranking_id": "item_id", "ranking-id": "item-id"}


def migrated(stored: Mapping[str, Any]) -> dict[str, Any]:
    for old, new in _RENAMED.items():
        if old in stored and new in stored:
            raise RFairError(f"The file sets both {new} and its former name, {old}. Remove {old}.")
    return {_RENAMED.get(key, key): value for key, value in stored.items()}
