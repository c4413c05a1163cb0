"""The result of `Audit.rerank`."""

from collections.abc import Iterable
from typing import Any

from rfair_sql._report.reranking.account import as_html, as_text
from rfair_sql._rerank.result import Result, records


class Reranking(Result):
    """A new order, and an account of it, which printing shows. It is valid until `close`."""

    def price_chart(self, tolerances: Iterable[float] | None = None) -> Any:
        """`price` as an Altair chart."""
        from rfair_sql._report.reranking.charts import price_chart

        return price_chart(records(self.price(tolerances)), self._options.tolerance)

    def _repr_html_(self) -> str:
        return as_html(self)

    def __repr__(self) -> str:
        return as_text(self)
