"""Reads groups' shares from the command line."""

from rfair_sql._errors import RFairError


def parse_shares(option: str, text: str | None) -> dict[str, float] | None:
    """`a=0.3,b=0.7`, or `0.3,0.7` for the groups 0 and 1."""
    if text is None:
        return None
    shares: dict[str, float] = {}
    for number, part in enumerate(text.split(",")):
        name, equals, share = part.rpartition("=")
        name = name.strip() if equals else str(number)
        if name in shares:
            raise RFairError(f"{option} names the group '{name}' twice. Give it one share.")
        try:
            shares[name] = float(share)
        except ValueError:
            raise RFairError(f"{option} takes shares as in a=0.3,b=0.7, not {text}.") from None
    return shares
