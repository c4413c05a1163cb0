"""The verbs that name groups, queries and models of attention."""

from rfair_sql import _views
from rfair_sql._catalog import Query
from rfair_sql._errors import RFairError
from rfair_sql._ranking import Ranking
from rfair_sql._session import Session
from rfair_sql._udfs import AttentionModel


class DefineVerbs(Session):
    def add_group(self, name: str, expression: str | None = None, *, replace: bool = False) -> None:
        """Names a grouping, and adds it to `rfair_ranked`. The expression defaults to the name.

        It sees `reviews.`, `reviewers.` and `items.`. NULL becomes the group `unknown`.
        """
        with self._change():
            catalog = self._catalog
            group = Ranking(self._engine, catalog.dataset).group(name, expression or name)
            _views.store_group(self._engine, catalog, group, overwrite=replace)

    def add_query(
        self,
        order_by: str,
        *,
        filter_by: str | None = None,
        name: str | None = None,
        near: tuple[float, float] | None = None,
        replace: bool = False,
    ) -> None:
        """Registers an order of items, such as "stars desc", as the view `rfair_query_<name>`.

        `near=(latitude, longitude)` supplies `distance`, in km.
        """
        try:
            point = None if near is None else [float(degrees) for degrees in near]
        except (TypeError, ValueError):
            raise RFairError(f"near takes (latitude, longitude), not {near!r}.") from None
        query = Query(name or order_by, order_by, filter_by, point)
        with self._change():
            _views.store_query(self._engine, self._catalog, query, overwrite=replace)
        self._has_added_queries = True

    def add_attention(self, name: str, model: AttentionModel) -> None:
        """Makes a Python function usable as `attention="name(position)"`, until `close`.

        The function takes a NumPy array of positions, and returns the attention of each.
        """
        self._udfs.add_attention(name, model)
