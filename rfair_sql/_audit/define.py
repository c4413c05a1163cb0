"""The methods that name groups, queries and models of attention."""

from functools import partial
from typing import Unpack

from rfair_sql._audit.session import Session
from rfair_sql._catalog import views
from rfair_sql._catalog.catalog import Group, Query
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db.udfs import AttentionModel
from rfair_sql._infer.function import Function
from rfair_sql._infer.inference import Inference
from rfair_sql._options.declaring import filled, spelt_out
from rfair_sql._options.inferring import InferOptions
from rfair_sql._options.loading import NamedSearchOptions


class DefineMethods(Session):
    @property
    def groups(self) -> list[str]:
        """The names of the added groups."""
        return [group.name for group in self._catalog.groups]

    @property
    def queries(self) -> list[str]:
        """The names of the added queries."""
        return [query.name for query in self._catalog.queries]

    def add_group(self, name: str, expression: str | None = None, *, replace: bool = False) -> None:
        """Names a grouping, and adds it to `rfair_ranked`. The expression defaults to the name.

        It sees `reviews.`, `reviewers.` and `items.`. NULL becomes the group `unknown`.
        """
        with self.transaction():
            catalog = self._catalog
            group = Group(name, Ranking(self._engine, catalog.dataset).typed(expression or name))
            views.store_group(self._engine, catalog, group, overwrite=replace)

    @spelt_out
    def add_query(
        self, order_by: str, *, replace: bool = False, **options: Unpack[NamedSearchOptions]
    ) -> None:
        """Registers an order of items, such as "stars desc", as the view `rfair_query_<name>`.

        `near=(latitude, longitude)` supplies `distance`, in km.
        """
        chosen = filled(NamedSearchOptions, options)
        with self.transaction():
            catalog = self._catalog
            chosen["ties"] = chosen["ties"] or catalog.dataset.layout.ties
            views.store_query(self._engine, catalog, Query.of(order_by, chosen), overwrite=replace)
        self._has_added_queries = True

    def add_attention(self, name: str, model: AttentionModel) -> None:
        """Makes a Python function usable as `attention="name(position)"`, until `close`.

        The function takes a NumPy array of positions, and returns the attention of each.
        """
        self._udfs.add_attention(name, model)

    @spelt_out
    def infer_group(
        self,
        name: str,
        kind_or_function: str | Function,
        *,
        column: str | None = None,
        **options: Unpack[InferOptions],
    ) -> None:
        """Labels each distinct value of `column`, and adds the group, in place of any of its name.

        The kind is "gender" or "sentiment". A function takes a list of texts, and returns labels.
        Sentiment comes from a local `model`; text leaves the machine only for a named `endpoint`.
        Labels are stored as they come and reused; a function's, only if `model` names it. With
        `top_k`, only the first reviews of each item are labelled, and measures that need the rest
        are refused.
        """
        request = name, kind_or_function, column, filled(InferOptions, options)
        with self.transaction():
            inference = Inference(self._engine, self._catalog, *request)
            self._after_commit.append(partial(self._label, inference))

    def _label(self, inference: Inference) -> None:
        self._cache.clear()
        self._tell(inference.run())
