"""Presets: folders of settings and SQL that describe a platform's dump."""

import os
import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import jinja2

from rfair_sql._base.errors import RFairError, require_choice, suggest
from rfair_sql._base.inputs import Input
from rfair_sql._base.quoting import identifier
from rfair_sql._base.shipped import shipped
from rfair_sql._catalog.dumps import Part as Part
from rfair_sql._catalog.dumps import inputs_in, sources_in
from rfair_sql._expressions.expression import ROLES
from rfair_sql._options.declaring import declared, without_none
from rfair_sql._options.loading import LayoutOptions, LoadOptions, ReadOptions, Source
from rfair_sql._options.migration import migrated

_SETTINGS = "preset.toml"
_LOAD_SETTINGS = [
    name
    for name, option in (declared(LayoutOptions) | declared(ReadOptions)).items()
    if option.default is None
]


@dataclass(frozen=True)
class Group:
    sql: str
    needs: str | None = None
    """A column, as `table.column`, without which the group is left out."""


@dataclass(frozen=True)
class Preset:
    name: str
    folders: list[Path]
    """Where its SQL is: its own folder, then that of the preset it is based on."""
    parts: dict[str, Part]
    groups: dict[str, Group]
    load: dict[str, str] = field(default_factory=dict)
    assumed_order: str | None = None
    name_column: str | None = None
    text_column: str | None = None
    stars_column: str | None = None

    def under(self, options: LoadOptions) -> LoadOptions:
        """The options that are given, and the preset's own for the rest."""
        own: Any = self.load
        merged: LoadOptions = own | without_none(options)
        return merged

    def sources(self, source: Source) -> dict[str, Source]:
        """The files for each role, if the source is a dump; else just the reviews."""
        return sources_in(source, self.parts, self.name)

    def inputs(self, source: Source) -> list[Input]:
        """What `sources` takes from a dump, or would if it were there."""
        return inputs_in(source, self.parts)

    @property
    def sql(self) -> list[str]:
        return [path.read_text("utf-8") for each in self.folders for path in each.glob("*.sql")]

    def select(self, role: str, **values: object) -> str:
        """The preset's query for the items or the reviewers, which is empty if it has none."""
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(self.folders), undefined=jinja2.StrictUndefined
        )
        environment.filters.update(identifier=identifier)
        try:
            template = environment.get_template(f"{role}.sql")
            sql = template.render(stars=self.stars_column, **values)
        except jinja2.TemplateNotFound:
            return ""
        except jinja2.TemplateError as error:
            raise RFairError(f"Cannot render {role}.sql of {self.name}: {error}.") from error
        return sql if re.sub(r"--.*", "", sql).strip() else ""

    def supported_groups(self, columns: Mapping[str, Collection[str]]) -> dict[str, str]:
        """The SQL, on one line, of each group that the loaded columns, by role, can fill."""
        present = {f"{role}.{name}".lower() for role in columns for name in columns[role]}
        return {
            name: group.sql if "--" in group.sql else re.sub(r"\s*\n\s*", " ", group.sql)
            for name, group in self.groups.items()
            if group.needs is None or group.needs.lower() in present
        }


def find_preset(name: str | os.PathLike[str]) -> Preset:
    """A shipped preset by its name, or any other by the path of its folder."""
    try:
        folders, settings = _settings(name)
        _require_known_keys(name, settings)
        parts = {role: Part(**settings.pop(role, {})) for role in ROLES}
        groups = {key: Group(**group) for key, group in settings.pop("groups", {}).items()}
        preset = Preset(folders[0].name, folders, parts, groups, **settings)
    except (tomllib.TOMLDecodeError, TypeError, AttributeError, RecursionError) as error:
        raise RFairError(f"The {_SETTINGS} of {name} has a mistake: {error}.") from error
    for option in preset.load:
        require_choice(f"A setting under [load] in {name}", option, _LOAD_SETTINGS)
    if preset.parts["reviews"].format is not None:
        require_choice(f"The format in {name}", preset.parts["reviews"].format, ["trec"])
    return preset


def _require_known_keys(name: str | os.PathLike[str], settings: dict[str, Any]) -> None:
    def keys(owner: Any) -> list[str]:
        return [
            each.name for each in fields(owner) if each.name not in ("name", "folders", "parts")
        ]

    tables = [("", settings, [*keys(Preset), *ROLES, "based_on"])]
    tables += [(f" under [{role}]", settings.get(role, {}), keys(Part)) for role in ROLES]
    for group, table in settings.get("groups", {}).items():
        tables.append((f" under [groups.{group}]", table, keys(Group)))
    for place, table, known in tables:
        for key in (key for key in table.keys() if key not in known):  # noqa: SIM118 - refuses text
            raise RFairError(
                f"The {_SETTINGS} of {name} has an unknown key '{key}'{place}. "
                + suggest(key, known)
            )


def _settings(name: str | os.PathLike[str]) -> tuple[list[Path], dict[str, Any]]:
    known = {path.parent.name: path.parent for path in shipped("datasets").glob(f"*/{_SETTINGS}")}
    folder = known.get(os.fspath(name), Path(name).expanduser().resolve())
    if not (folder / _SETTINGS).is_file():
        raise RFairError(f"There is no preset '{name}'. {suggest(os.fspath(name), sorted(known))}")
    with (folder / _SETTINGS).open("rb") as file:
        settings = tomllib.load(file)
    if "load" in settings:
        settings["load"] = migrated(settings["load"])
    if "based_on" not in settings:
        return [folder], settings
    folders, base = _settings(settings.pop("based_on"))
    for key, value in settings.items():
        base[key] = base.get(key, {}) | value if isinstance(value, dict) else value
    return [folder, *folders], base
