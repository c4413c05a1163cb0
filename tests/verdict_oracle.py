"""The tests and intervals by brute force: a matrix says which reviews share a list, item or author.

`reviews` has item, list, reviewer, x (attention), g (1 in the group), and the weights w and b.
"""

import numpy as np
from scipy import stats

Z = stats.norm.ppf(0.975)


def sharing(*keys):
    return np.logical_and.reduce([np.equal.outer(*[np.asarray(key)] * 2) for key in keys]) * 1.0


def over_pairs(together, y):
    return y @ (together - np.eye(len(y))) @ y


def ratio(numerator, divisor):
    return numerator / divisor if divisor > 0 else 0


def terms(reviews):
    """The lift, the expected share and attention, and each review's a, h and ψ."""
    x, g, w, b = (reviews[name].to_numpy(float) for name in "xgwb")
    due = b * reviews.groupby("list").x.transform("mean").to_numpy()
    expected = due @ g
    lift, s = (w * x) @ g / expected, expected / due.sum()
    psi = (w * x * (g - lift * s) - lift * due * (g - s)) / expected
    return lift, s, expected, w * x - due, g - s, psi


def skewed_p(z, skewness):
    t, a = abs(z), skewness * np.sign(z)
    if a > 1e-6:
        t = min(t, 6 / a * (np.cbrt(1 + a * t / 2) - 1) + a / 6)
    return 2 * stats.norm.sf(t)


def cluster_randomisation(reviews):
    """The p-value and the lift's standard deviation when each reviewer's group is random."""
    lift, s, expected, a, h, _ = terms(reviews)
    ones, lists = np.ones(len(a)), reviews.groupby("list")
    in_list, by_author = sharing(reviews.list), sharing(reviews.reviewer)
    shuffled = lists.w.first() ** 2 * lists.x.var().fillna(0) * lists.g.var(ddof=0) * lists.size()
    spread = h @ h / len(h)
    shared = np.clip(ratio(over_pairs(in_list, h), over_pairs(in_list, ones)), 0, spread)
    mean_a = in_list @ a / (in_list @ ones)
    variance = shuffled.sum() + shared * a @ sharing(reviews["item"]) @ a
    variance += (spread - shared) * mean_a @ mean_a
    both = ratio(over_pairs(by_author, a) * over_pairs(by_author, h), over_pairs(by_author, ones))
    variance += max(0, over_pairs(by_author, a * h), both)
    totals = reviews.assign(a=a).groupby("reviewer").a.sum()
    skewness = (1 - 2 * s) / np.sqrt(s * (1 - s)) * (totals**3).sum() / (totals**2).sum() ** 1.5
    deviation = np.sqrt(variance) / expected
    return skewed_p((lift - 1) / deviation, skewness), deviation


def clustered(reviews, psi, a, h):
    """The variance of Σψ, and its degrees of freedom."""
    rows = reviews.assign(psi=psi, a=a, h=h)
    units = rows.groupby(["item", "reviewer"]).agg({"psi": "sum", "a": "sum", "h": "mean"})
    authors = sharing(units.index.get_level_values("reviewer"))
    by_item, by_author = (rows.groupby(key).psi.sum() ** 2 for key in ("item", "reviewer"))
    alone, items = (units.psi**2).sum(), len(by_item)
    pairs = [over_pairs(authors, np.asarray(y)) for y in (units.a, units.h, np.ones(len(units)))]
    variance = max(ratio(by_item.sum() * items, items - 1), alone)
    variance += max(0, by_author.sum() - alone, ratio(pairs[0] * pairs[1], pairs[2]))
    limits = [3 * each.sum() ** 2 / (each**2).sum() for each in (by_author, by_item)]
    return variance, max(2, min(*limits, items - 1) if items > 1 else limits[0])


def student(df):
    """Cornish and Fisher's expansion of the quantile, which the product uses."""
    return Z + (Z**3 + Z) / (4 * df) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * df**2)


def interval(reviews, deviation):
    """The shares p for which (share − p)² is within a variance that follows p·(1 − p), over s."""
    lift, s, expected, a, h, psi = terms(reviews)
    variance, df = clustered(reviews, psi, a / expected, h)
    share = lift * s
    width = max(
        (Z * deviation * s) ** 2 / (s * (1 - s)),
        ratio((student(df) * s) ** 2 * variance, share * (1 - share)),
    )
    return np.sort(np.roots([1 + width, -2 * share - width, share**2]).real) / s
