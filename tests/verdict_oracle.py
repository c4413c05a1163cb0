"""The tests and intervals by brute force: a matrix says which reviews share a list, item or author.

`reviews` has item, list, reviewer, x (attention), g (1 in the group), and the weights w and b.
"""

import numpy as np
import pandas as pd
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
    """The lift's standard deviation and skewness when each reviewer's group is random."""
    _, s, expected, a, h, _ = terms(reviews)
    ones = np.ones(len(a))
    in_list, by_author = sharing(reviews.list), sharing(reviews.reviewer)
    spread = h @ h / len(h)
    shared = np.clip(ratio(over_pairs(in_list, h), over_pairs(in_list, ones)), 0, spread)
    mean_a = in_list @ a / (in_list @ ones)
    variance = shuffled(reviews, a, h).sum() + shared * a @ sharing(reviews["item"]) @ a
    variance += (spread - shared) * mean_a @ mean_a
    both = ratio(over_pairs(by_author, a) * over_pairs(by_author, h), over_pairs(by_author, ones))
    variance += max(0, over_pairs(by_author, a * h), both)
    totals = reviews.assign(a=a).groupby("reviewer").a.sum()
    skewness = (1 - 2 * s) / np.sqrt(s * (1 - s)) * (totals**3).sum() / (totals**2).sum() ** 1.5
    return np.sqrt(variance) / expected, skewness


def telling_items(reviews, a, h):
    """Of the items in which the order matters, the fewer of those with an h above and below 0."""
    by_item = reviews.assign(a=np.abs(a), h=h).groupby("item")
    matters = by_item.a.max() > 1e-12
    return min(
        (matters & (by_item.h.max() > 1e-9)).sum(), (matters & (by_item.h.min() < -1e-9)).sum()
    )


def shuffled(reviews, a, h):
    """Each item's variance of Σa·h when its lists are shuffled."""
    lists = reviews.assign(a=a, h=h).groupby(["item", "list"])
    return (lists.a.var().fillna(0) * lists.h.var(ddof=0) * lists.size()).groupby("item").sum()


def design_effect(reviews, a, g):
    """For lists in order of time: what the pairs of rows up to 32 apart add to a variance."""
    parts = shuffled(reviews, a, g)
    if parts.sum() ** 2 >= 10 * (parts**2).sum():
        return 1
    rows = reviews.assign(a=a, g=np.asarray(g, float)).sort_values(["list", "position"])
    rows = rows[rows.groupby("list").g.transform("nunique") > 1]
    d, r = (rows[y] - rows.groupby("list")[y].transform("mean") for y in "ag")
    apart = np.subtract.outer(*[np.arange(len(rows))] * 2) * sharing(rows.list)
    lagged = sum((d @ (apart == lag) @ d) * (r @ (apart == lag) @ r) for lag in range(1, 33))
    return max(1, 1 + 2 * lagged / (d @ d) / (r @ r))


def clustered(reviews, psi, a, h, *, telling=None, bursts=1):
    """The variance of Σψ, and its degrees of freedom."""
    rows = reviews.assign(psi=psi, a=a, h=h)
    units = rows.groupby(["item", "reviewer"]).agg({"psi": "sum", "a": "sum", "h": "mean"})
    authors = sharing(units.index.get_level_values("reviewer"))
    by_item, by_author = (rows.groupby(key).psi.sum() ** 2 for key in ("item", "reviewer"))
    alone, items = (units.psi**2).sum(), len(by_item)
    pairs = [over_pairs(authors, np.asarray(y)) for y in (units.a, units.h, np.ones(len(units)))]
    repeats = max(0, by_author.sum() - alone, ratio(pairs[0] * pairs[1], pairs[2]))
    variance = bursts * (alone + repeats)
    author_df, item_df = (ratio(3 * y.sum() ** 2, (y**2).sum()) for y in (by_author, by_item))
    if (telling_items(reviews, a, h) if telling is None else telling) < 10:
        return variance, max(2, author_df)
    variance = max(variance, by_item.sum() * items / (items - 1) + repeats)
    return variance, max(2, min(author_df, item_df, items - 1))


def student(df):
    """Cornish and Fisher's expansion of the quantile, which the product uses."""
    return Z + (Z**3 + Z) / (4 * df) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * df**2)


def t_test(effect, *variances):
    """The widest interval and the largest p-value, with Wallace's tail, which the product uses."""
    if not any(variance for variance, _ in variances):
        return effect, effect, np.nan
    half = max(student(df) * np.sqrt(variance) for variance, df in variances)
    z = min(
        (8 * df + 1) / (8 * df + 3) * np.sqrt(df * np.log1p(effect**2 / variance / df))
        for variance, df in variances
    )
    exact = max(2 * stats.t.sf(abs(effect) / np.sqrt(variance), df) for variance, df in variances)
    assert abs(2 * stats.norm.sf(z) - exact) < 0.03
    return effect - half, effect + half, 2 * stats.norm.sf(z)


def summary(reviews, *, is_timed=False):
    """The ends of the interval and the p-value of a pooled log."""
    lift, s, expected, a, h, psi = terms(reviews)
    bursts = design_effect(reviews, a, reviews.g) if is_timed else 1
    deviation, skewness = cluster_randomisation(reviews)
    p_value = max(
        skewed_p((lift - 1) / deviation / np.sqrt(f), skewness * np.sqrt(f)) for f in (1, bursts)
    )
    if (m := telling_items(reviews, a, h)) >= 10:
        between = psi @ sharing(reviews["item"]) @ psi * m / (m - 1) / lift
        p_value = max(p_value, t_test(lift - 1, (between, m - 1))[2])
    # The shares p that have (share − p)² within width·p·(1 − p), and the lifts within width·lift.
    share, width = lift * s, bursts * (Z * deviation * s) ** 2 / (s * (1 - s))
    wilson = np.roots([1 + width, -2 * share - width, share**2]).real / s
    variance, df = clustered(reviews, psi, a / expected, h, bursts=bursts)
    score = np.roots([1, -2 * lift - student(df) ** 2 * variance / lift, lift**2]).real
    return min(*wilson, *score), min(1 / s, max(*wilson, *score)), p_value


def difference(later, earlier, *, is_timed=False):
    """The later lift less the earlier, its interval and its p-value.

    A side may list the `viewers` of each review, one for each unit of its x.
    """
    sides = later, earlier
    (l1, _, d1, a1, h1, psi1), (l0, _, d0, a0, h0, psi0) = map(terms, sides)
    joined = np.r_[psi1, -psi0], np.r_[a1 / d1, -a0 / d0], np.r_[h1, h0]
    bursts = max(design_effect(later, a1, later.g), design_effect(earlier, a0, earlier.g))
    variances = [clustered(pd.concat(sides), *joined, bursts=bursts if is_timed else 1)]
    weekly = [[terms(rows)[0] for _, rows in side.groupby("week")] for side in sides]
    if len(weekly[0] + weekly[1]) >= 5:
        test = stats.ttest_ind(*weekly)
        gap = np.mean(weekly[0]) - np.mean(weekly[1])
        variances.append(((gap / test.statistic) ** 2, test.df))
    if "viewers" in later:
        pulls = _without_each_viewer(later).sub(_without_each_viewer(earlier), fill_value=0) ** 2
        variances.append((pulls.sum(), max(2, 3 * pulls.sum() ** 2 / (pulls**2).sum())))
    return l1 - l0, *t_test(l1 - l0, *variances)


def _without_each_viewer(side):
    """What the lift loses when one viewer's impressions are taken away."""
    seen = side.explode("viewers").dropna(subset="viewers")

    def lift_without(viewer):
        views = seen[seen.viewers != viewer].groupby(level=0).size()
        return terms(side.assign(x=views.reindex(side.index, fill_value=0)))[0]

    return pd.Series({each: terms(side)[0] - lift_without(each) for each in set(seen.viewers)})


def within_items(later, earlier):
    """The sides, with each item weighed so that the group is due the same on both."""
    dues = [
        (side.w * side.g * side.groupby("list").x.transform("mean")).groupby(side["item"]).sum()
        for side in (later, earlier)
    ]
    harmonic = 2 / (1 / dues[0] + 1 / dues[1])
    weights = [
        side.w * side["item"].map(harmonic / due).fillna(0)
        for side, due in zip((later, earlier), dues, strict=True)
    ]
    return later.assign(w=weights[0], b=weights[0]), earlier.assign(w=weights[1], b=weights[1])


def unexplained(reviews, covariates):
    """With numbers as covariates, by a column for each term and cell: estimate, interval, p."""
    size, w, lists = len(reviews), reviews.w.to_numpy(), reviews.groupby("list")
    centring = np.eye(size) - sharing(reviews.list) / lists.x.transform("size").to_numpy()
    values = reviews[covariates].fillna(-np.inf)
    among_all = (values.rank() - 0.5) / size
    among_list = (values.groupby(reviews.list).rank() - 0.5).div(lists.x.transform("size"), axis=0)
    columns = np.log(among_all / (1 - among_all)).to_numpy()
    if len(covariates) == 2:
        pairs = columns.T, among_list.to_numpy().T
        columns = np.array([each for u, v in pairs for each in (u, v, u * u, u * v, v * v)]).T

    def fit_to(design):
        return design @ np.linalg.pinv(design * np.sqrt(w)[:, None], 1e-8) * np.sqrt(w)

    regression = fit_to(centring @ columns)
    rank = (
        pd.Series(-(regression @ reviews.x).round(10), reviews.index).groupby(reviews.list).rank()
    )
    known, count = reviews[covariates], max(2, int((size / 10) ** (1 / len(covariates))))
    bins = ((known.rank(method="min") - 1) * count // known.count()).fillna(-1)
    ranks = np.c_[np.log2(lists.x.transform("size")), 4 * np.log2(rank) + 1e-9] // 1
    cells = [np.unique(each, axis=0, return_inverse=True)[1] for each in (ranks, bins)]
    dx, dg = rx, rg = centring @ reviews.x, centring @ reviews.g
    for fit in [regression, *(fit_to(np.eye(size)[each]) for each in cells)] * 3:
        rx, rg = centring @ (rx - fit @ rx), centring @ (rg - fit @ rg)
    slope = (w * rx) @ rg / (w @ rg**2)
    scale = w @ dg**2 / (w @ rg**2) / (w @ ((reviews.x - dx) * reviews.g))
    telling = telling_items(reviews, w * dx, reviews.g - 0.5)
    variance, df = clustered(reviews, w * rg * (rx - slope * rg), w * rx, rg, telling=telling)
    free = size - lists.ngroups
    used = columns.shape[1] + sum(each.max() + 1 for each in cells)
    variance = max(variance, shuffled(reviews, w * rx, rg).sum()) * free / (free - used)
    effect = scale * (w * rx) @ rg
    return effect, *t_test(effect, (variance * scale**2, df))
