"""`--config` and `--save-config`. A file's keys are the command's own long options."""

import inspect
import tomllib
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from rfair_sql._base.errors import RFairError, suggest
from rfair_sql._base.files import CONFIG_HEADING, check_destination, whole_file
from rfair_sql._base.inputs import Input
from rfair_sql._base.messages import say
from rfair_sql._base.urls import is_url, without_credentials
from rfair_sql._cli import config_paths
from rfair_sql._options.as_toml import as_toml, key_of
from rfair_sql._options.migration import migrated


def _take_defaults(context: typer.Context, path: Path | None) -> Path | None:
    """As defaults, the file's values give way to flags."""
    if path is None:
        return None
    parameters = {key_of(name): each for name, each in _parameters(context).items()}
    folder = path.expanduser().resolve().parent
    context.default_map = {}
    for key, value in migrated(_read(path)).items():
        if (parameter := parameters.get(key)) is None:
            raise RFairError(
                f"{path} has the key '{key}', which is no option of rfair {context.info_name}. "
                + suggest(key_of(key), parameters)
            )
        try:
            texts = [
                config_paths.read(parameter, each, folder) for each in _texts(parameter, value)
            ]
            typed = value if _is_flag(parameter) else texts if _repeats(parameter) else texts[0]
            parameter.process_value(context, typed)
        except typer.BadParameter as error:
            raise RFairError(f"{path} has a wrong value for {key}: {error.message}") from None
        context.default_map[str(parameter.name)] = typed
    return path


def _options(
    *,
    context: typer.Context,
    config: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Take options from a TOML file. A flag overrides it.",
            is_eager=True,
            callback=_take_defaults,
        ),
    ] = None,
    save_config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write this run's options to a .toml file.")
    ] = None,
) -> None:
    """The parameters that `with_config` adds."""


_ADDED = inspect.signature(_options).parameters


def with_config(command: Callable[..., None]) -> Callable[..., None]:
    own = inspect.signature(command).parameters

    @wraps(command)
    def run(
        *, context: typer.Context, config: object, save_config: Path | None, **values: Any
    ) -> None:
        if "context" in own:
            values["context"] = context
        if save_config is None:
            command(**values)
            return
        read = [Input.at(each) for each in _paths(context) if not is_url(each)]
        check_destination(save_config, read)
        if save_config.suffix.lower() != ".toml":
            raise RFairError(f"A config is a TOML file, so end {save_config} in .toml.")
        try:
            command(**values)
        except typer.Exit:  # A gate that fails has valid options all the same.
            _save(context, save_config)
            raise
        _save(context, save_config)

    parameters = list({**own, **_ADDED}.values())
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _parameters(context: typer.Context) -> dict[str, Any]:
    return {str(each.name): each for each in context.command.params if each.name not in _ADDED}


def _paths(context: typer.Context) -> list[str]:
    """The config, and what was given as the reviews or another source."""
    names = [name for name, each in _parameters(context).items() if config_paths.is_source(each)]
    values = [context.params[name] for name in ["config", *names] if context.params[name]]
    return [
        str(each)
        for value in values
        for each in (value if isinstance(value, list | tuple) else [value])
    ]


def _is_flag(parameter: Any) -> bool:
    return bool(getattr(parameter, "is_flag", False))


def _repeats(parameter: Any) -> bool:
    return bool(parameter.multiple or parameter.nargs == -1)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.expanduser().read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise RFairError(f"{path} is not in UTF-8, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise RFairError(f"{path} is not valid TOML: {error}.") from None
    except OSError as error:
        raise RFairError(f"Cannot read the config {path}: {error.strerror}.") from None


def _texts(parameter: Any, value: object) -> list[str]:
    """A value as it would be typed, so that it is read and checked as a flag is."""
    if _is_flag(parameter) and not isinstance(value, bool):
        raise typer.BadParameter("it takes true or false, without quotes.")
    if isinstance(value, dict) and parameter.metavar == "SHARES":
        value = ",".join(f"{name}={share}" for name, share in value.items())
    if isinstance(value, list) and parameter.metavar in ("NAMES", "SHARES", "LAT,LON", "LOW,HIGH"):
        value = ",".join(map(str, value))
    values = value if isinstance(value, list) and _repeats(parameter) else [value]
    if any(isinstance(each, list | dict) for each in values):
        raise typer.BadParameter(
            f"it takes one value{', or a list of them' * _repeats(parameter)}."
        )
    return [str(each).lower() if isinstance(each, bool) else str(each) for each in values]


def _save(context: typer.Context, path: Path) -> None:
    folder = path.expanduser().resolve().parent

    def saved(parameter: Any, value: Any) -> object:
        if isinstance(value, int | float):
            return value
        if is_url(value) and (public := without_credentials(value)) != value:
            say(f"Note: {path} holds {public} without its credentials or query string.")
            return public
        return config_paths.saved(parameter, str(value), folder)

    options = {}
    for name, parameter in _parameters(context).items():
        source, value = context.get_parameter_source(name), context.params[name]
        if source and source.name != "DEFAULT":
            options[name] = (
                [saved(parameter, each) for each in value or ()]
                if _repeats(parameter)
                else saved(parameter, value)
            )
    with whole_file(path) as draft:
        comment = f"{CONFIG_HEADING} {context.info_name}. Paths are relative to this file.\n"
        draft.write_text(comment + as_toml(options), encoding="utf-8")
    say(f"Wrote {path}")
