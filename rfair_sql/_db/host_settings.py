"""The settings of a connection that would change what our SQL means."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import duckdb

from rfair_sql._base.errors import RFairError
from rfair_sql._base.messages import warn
from rfair_sql._base.quoting import literal

NEUTRAL = {
    "integer_division": "false",
    "ieee_floating_point_ops": "true",
    "default_order": "ASCENDING",
    "default_null_order": "NULLS_LAST",
    "default_collation": "",
    "TimeZone": "UTC",
    "Calendar": "gregorian",
}
# These bear only on the user's own expressions, as they do in the shell.
_OF_TIMES = {"TimeZone", "Calendar"}
_SYNONYMS = {"ASC": "ASCENDING", "Etc/UTC": "UTC"}


@contextmanager
def overridden(connection: duckdb.DuckDBPyConnection, wanted: Mapping[str, str]) -> Iterator[None]:
    """Gives this connection, and no other, the wanted settings for the block."""
    present = _read(connection, *wanted, "lock_configuration")
    hosts = {name: present[name] for name in wanted if present[name] != wanted[name]}
    if hosts and present["lock_configuration"] == "true":
        for name in sorted(hosts.keys() - _OF_TIMES):
            raise RFairError(
                f"The connection's settings are locked, and its {name} would change the results. "
                f"Before lock_configuration, run: SET {name} = {literal(wanted[name])}"
            )
        warn(f"The connection's settings are locked, so its {' and '.join(hosts)} will apply.")
        hosts = {}
    try:
        for name in hosts:
            connection.execute(f"SET SESSION {name} = {literal(wanted[name])}")
        yield
    finally:
        try:
            _restore(connection, hosts)
        except duckdb.TransactionException:
            # An aborted transaction takes no SET. The caller must still find it aborted.
            _restore(connection.execute("ROLLBACK"), hosts)
            with suppress(duckdb.InvalidInputException):
                connection.execute("BEGIN").execute("SELECT error('aborted')").fetchall()


def _restore(connection: duckdb.DuckDBPyConnection, settings: Mapping[str, str]) -> None:
    for name, value in settings.items():
        connection.execute(f"RESET SESSION {name}")
        if _read(connection, name)[name] != value:
            connection.execute(f"SET SESSION {name} = {literal(value)}")


def _read(connection: duckdb.DuckDBPyConnection, *names: str) -> dict[str, str]:
    listed = ", ".join(f"current_setting('{name}')::VARCHAR" for name in names)
    (values,) = connection.execute(f"SELECT {listed}").fetchall()
    return {name: _SYNONYMS.get(value, value) for name, value in zip(names, values, strict=True)}
