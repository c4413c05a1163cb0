"""Builds the SQL that ranks and groups the loaded reviews, with the macro that the shell uses."""

from collections.abc import Collection, Sequence
from functools import cached_property

from rfair_sql._catalog import Dataset, Group
from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError
from rfair_sql._expressions import Mention, as_expression, blaming, mentions
from rfair_sql._quoting import call, identifier, literal
from rfair_sql._readers import read_named, require_parsed, require_parsed_field

ROLES = ("reviews", "reviewers", "items")


class Ranking:
    def __init__(self, engine: Engine, dataset: Dataset) -> None:
        self._engine, self._dataset = engine, dataset

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        """The columns of each relation that was read, by role."""
        read = [role for role in ROLES if role in self._dataset.readings]
        return {role: list(self._engine.columns(f"FROM rfair_{role}")) for role in read}

    @property
    def every_column(self) -> list[str]:
        return [name for names in self.columns.values() for name in names]

    def group(self, name: str, expression: str) -> Group:
        self.read_named(expression)
        return Group(name, as_expression(expression, self.every_column))

    def read_named(self, text: str, roles: Collection[str] = ROLES) -> None:
        """Reads any column in `text` that a preset left unread."""
        for role, reading in self._dataset.readings.items():
            if role in roles and read_named(self._engine, f"rfair_{role}", reading, text):
                vars(self).pop("columns", None)

    def select(
        self,
        groups: Sequence[Group] = (),
        *,
        only_items: str | None = None,
        with_reviewers: bool = False,
        distinct_keys: bool = False,
    ) -> str:
        """The query of `_rfair_ranking_sql`. It joins only the tables that an expression needs."""
        dataset = self._dataset
        options = {"order_by": dataset.order_by, "utility": dataset.utility}
        sides = {"reviewers"} if with_reviewers else set()
        for option, text in options.items():
            sides.update(role for role, _ in self._uses(text, option=option))
        for group in groups:
            option = f"The group {group.name}"
            options[option] = group.expression
            sides.update(
                role for role, _ in self._uses(group.expression, option=option, alone=True)
            )
        if "reviewers" in sides and dataset.reviewer_id is None:
            raise RFairError("The reviews have no reviewer column. Name it with reviewer_id.")
        keyed = {
            f"{role}_sql": self.keyed(role, distinct_keys=distinct_keys)
            for role in sides - {"reviews"}
        }
        select: str = self._engine.value(
            "SELECT "
            + call(
                "_rfair_ranking_sql",
                "rfair_reviews",
                [group.expression for group in groups],
                dataset.item_id,
                dataset.reviewer_id,
                dataset.order_by,
                dataset.utility,
                only_items=only_items,
                dedupe=dataset.dedupe,
                **keyed,
            )
        )
        with blaming(options | {"item_id": dataset.item_id}, self.every_column):
            self._engine.columns(select)
        return select

    def keyed(self, role: str, *, distinct_keys: bool = False) -> str:
        key = self._dataset.items_key if role == "items" else self._dataset.reviewers_key
        keyed = call("_rfair_keyed_sql", f"rfair_{role}", key, role, distinct_keys=distinct_keys)
        return str(self._engine.value(f"SELECT {keyed}"))

    def narrow(self, select: str, groups: Sequence[Group], extra: Sequence[str] = ()) -> str:
        """Checked rows of `select`: item_id, position, utility, group_1, …, and `extra`."""
        narrow = call("_rfair_narrow_sql", select, ["1"] * len(groups), list(extra))
        return (
            f"WITH _rfair_narrow AS ({self._engine.value(f'SELECT {narrow}')}) "
            "FROM _rfair_valid_rows('_rfair_narrow')"
        )

    def view(self, groups: Sequence[Group]) -> str:
        """The query behind `rfair_ranked`."""
        made = {
            "item_id": "_rfair_item",
            "position": "_rfair_position::BIGINT",
            "utility": "_rfair_utility",
        }
        made |= {group.name: f"_rfair_group_{number}" for number, group in enumerate(groups, 1)}
        taken = {name.lower() for name in made}
        columns = [f"{value} AS {identifier(name)}" for name, value in made.items()]
        columns += [
            identifier(name) for name in self.columns["reviews"] if name.lower() not in taken
        ]
        return f"SELECT {', '.join(columns)} FROM ({self.select(groups)})"

    def require_parsed(
        self, text: str | None, *, option: str, roles: Collection[str] = ROLES
    ) -> None:
        """Makes sure that no number or date that `text` ranks by is held as text."""
        for role, mention in self._uses(text, option=option, roles=roles):
            if not mention.as_text and (reading := self._dataset.readings.get(role)):
                path = mention.path[mention.path[0] == role and len(mention.path) > 1 :]
                name = f"rfair_{role}"
                if len(path) == 1:
                    require_parsed(self._engine, name, reading, path, option=option)
                else:
                    require_parsed_field(self._engine, name, reading, path, option=option)

    def _uses(
        self, text: str | None, *, option: str, alone: bool = False, roles: Collection[str] = ROLES
    ) -> list[tuple[str, Mention]]:
        """The table of each column in `text`: the first that has it or, with `alone`, the only."""
        uses = []
        for mention in mentions(self._engine, text, option=option) if text else []:
            name = mention.path[0]
            having = [
                role
                for role, columns in self.columns.items()
                if role in roles and name in map(str.lower, columns)
            ]
            if name in roles and len(mention.path) > 1:
                having = [name]
            if alone and len(having) > 1:
                choices = " or ".join(f"{role}.{name}" for role in having)
                raise RFairError(
                    f"{option} uses {literal(name)}, which is ambiguous. Write {choices}."
                )
            uses += [(role, mention) for role in having[:1]]
        return uses
