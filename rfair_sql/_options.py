"""The options of the measures. They have the same names and defaults as in `sql/options.jinja`."""

from dataclasses import dataclass
from numbers import Integral

from rfair_sql._errors import RFairError, require_choice
from rfair_sql._quoting import call

ATTENTION = "1 / log2(1 + position)"
MAX_GROUPS = 1000
ALPHA = 0.05
MIN_EFFECT = 0.05
MIN_REVIEWS = 20


@dataclass(frozen=True, kw_only=True)
class Settings:
    top_k: int | None = None
    top_items: int | None = None
    attention: str = ATTENTION
    item_attention: str = ATTENTION
    normalize: str = "count"
    with_wre: bool = True
    max_groups: int | None = MAX_GROUPS
    alpha: float = ALPHA
    min_effect: float = MIN_EFFECT
    min_reviews: int = MIN_REVIEWS

    def __post_init__(self) -> None:
        """Refuses before the work what the macros would refuse after it."""
        require_choice("normalize", self.normalize, ["count", "exposure"])
        for option in ("top_k", "top_items", "max_groups"):
            if (value := getattr(self, option)) is not None:
                require_count(option, value)

    def summary_call(self, sums: str, weights: str) -> str:
        verdict = self.alpha, self.min_effect, self.min_reviews
        return call("_rfair_summary_table", sums, weights, self.normalize, *verdict)


def require_count(option: str, value: object, *, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise RFairError(f"{option} must be a whole number, {least} or more, not {value!r}.")
