"""Which tables and views of a database are ours. None takes the place of the user's."""

from collections.abc import Collection

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._catalog.catalog import Catalog
from rfair_sql._db.engine import Engine
from rfair_sql._expressions.expression import ROLES


def holds_rows(engine: Engine) -> bool:
    """Whether any of the loaded data is stored, and not only read through views."""
    names = [f"rfair_{role}" for role in (*ROLES, "impressions", "totals")] + ["_rfair_labels"]
    return "TABLE" in map(engine.kind_of, names)


def require_free_for_load(engine: Engine, earlier: Catalog | None, others: Collection[str]) -> None:
    """`others` are the roles that only some data has."""
    names = [*ROLES, "ranked", "queries", "meta", *others]
    tables = [*earlier.dataset.inputs, "meta"] if earlier else []
    require_free(
        engine,
        [f"rfair_{name}" for name in names],
        our_tables=[f"rfair_{name}" for name in tables],
        has_our_views=earlier is not None,
    )


def require_free(
    engine: Engine,
    names: Collection[str],
    *,
    our_tables: Collection[str] = (),
    has_our_views: bool = False,
) -> None:
    """A temporary one is never ours, and would be read in place of ours."""
    for name, is_view, is_temporary in engine.rows(
        "SELECT table_name, table_type = 'VIEW', table_catalog = 'temp' "
        "FROM information_schema.tables WHERE (table_catalog = 'temp' OR "
        "(table_catalog, table_schema) = (current_database(), current_schema())) "
        f"AND lower(table_name) IN {literal(list(names))} ORDER BY ALL"
    ):
        if is_temporary or not (name in our_tables or (is_view and has_our_views)):
            kind = "view" if is_view else "table"
            raise RFairError(
                f"The database has a {kind} {name} that rfair did not make, and rfair needs that "
                f"name. Rename it, with ALTER {kind.upper()} {name} RENAME TO …, or use another "
                "database. Nothing was changed."
            )
