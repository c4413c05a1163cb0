"""Python functions that SQL can call, vectorised over Arrow."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from rfair_sql._base.errors import RFairError
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine, scratch_name, translated_errors

AttentionModel = Callable[[NDArray[np.int64]], ArrayLike]
PYTHON_WRE = "_rfair_python_wre"

# Up to this many reviews, SQL has the answer before the UDF has loaded.
_MOST_FOR_SQL = 50_000


def wre_macro_for(reviews: int) -> str:
    """The faster of the two macros that compute WRE."""
    return "_rfair_wre" if reviews <= _MOST_FOR_SQL else PYTHON_WRE


def _wre(exposures: Any, utilities: Any, group_names: Any) -> Any:
    from rfair_sql._db.udfs.wre import wre_of_lists

    return wre_of_lists(exposures, utilities, group_names)


class Udfs:
    """The UDFs of one connection.

    A UDF belongs to the whole database instance, where names clash between connections. So each
    gets a name of its own, and a temporary macro gives it the name that users type.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._hidden_names: dict[str, str] = {}
        self._add(
            "rfair_wre_udf",
            _wre,
            {"exposures": "DOUBLE[]", "utilities": "DOUBLE[]", "group_names": "VARCHAR[]"},
            "STRUCT(group_name VARCHAR, wre DOUBLE)[]",
        )
        engine.run(templates.render("python_wre.sql"))

    def names(self) -> list[str]:
        return list(self._hidden_names)

    def add_attention(self, name: str, model: AttentionModel) -> None:
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
            raise RFairError(f"An attention's name takes letters, digits and _, unlike '{name}'.")
        name = name.lower()
        taken = "SELECT count(*) FROM duckdb_functions() WHERE lower(function_name) = ?"
        is_own = name in self._hidden_names and not name.startswith("rfair_")
        if not is_own and self._engine.value(taken, [name]):
            raise RFairError(f"SQL already has a function '{name}'. Choose another name.")

        def exposures(positions: Any) -> Any:
            values = np.asarray(model(positions.to_numpy().astype(np.int64)), dtype=np.float64)
            if values.shape != (len(positions),):
                raise RFairError(f"{name} must return one number for each position it is given.")
            return pa.array(values)

        self._add(name, exposures, {"place": "BIGINT"}, "DOUBLE")

    def remove_all(self) -> None:
        for name in self.names():
            self._remove(name)

    def _add(
        self, name: str, function: Callable[..., Any], parameters: dict[str, str], result: str
    ) -> None:
        self._remove(name)
        hidden, connection = scratch_name("udf"), self._engine.connection
        types = [connection.sqltype(type_) for type_ in parameters.values()]
        with translated_errors():
            connection.create_function(
                hidden,
                function,
                types,
                connection.sqltype(result),
                type="arrow",  # type: ignore[call-overload,unused-ignore]
            )
        self._hidden_names[name] = hidden
        listed = ", ".join(parameters)
        self._engine.run(f'CREATE OR REPLACE TEMP MACRO "{name}"({listed}) AS {hidden}({listed})')

    def _remove(self, name: str) -> None:
        if hidden := self._hidden_names.pop(name, None):
            with suppress(duckdb.Error):
                self._engine.connection.execute(f'DROP MACRO IF EXISTS temp."{name}"')
                self._engine.connection.remove_function(hidden)
