"""The options as a config file holds them."""

from collections.abc import Mapping

import tomli_w


def key_of(name: str) -> str:
    """An option's key, which is its long flag without the dashes before it."""
    return name.replace("_", "-")


def as_toml(options: Mapping[str, object]) -> str:
    return tomli_w.dumps({key_of(name): value for name, value in options.items()})
