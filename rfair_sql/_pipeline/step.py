"""One table to make."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True)
class Step:
    name: str
    selects: list[str]
    """Queries whose rows, together, are the table's."""
    is_repeatable: bool = True
    """Whether the same SQL over the same tables gives the same rows in a later call."""
    kind: str = "TABLE"
    arguments: Mapping[str, object] = field(default_factory=dict)
    """What the SQL was made of, and anything else that the rows depend on."""

    @cached_property
    def table(self) -> str:
        """The SQL names the earlier tables, so this stands for all that leads here."""
        digest = hashlib.sha256(repr([self.selects, self.arguments]).encode()).hexdigest()
        return f"_rfair_{self.name}_{digest[:20]}"
