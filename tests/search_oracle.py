"""The metrics of search runs by brute force, from their definitions, and random runs to try."""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy


def w(position):
    return 1 / np.log2(1 + position)


def mean(values):
    """None stands for an infinite value. With no value, there is no mean."""
    values = list(values)
    return None if not values or None in values else float(np.mean(values))


@dataclass
class Run:
    samples: dict
    """The rankings of each query, as lists of candidates."""
    grades: dict
    """The utility of each judged candidate, by query."""
    weights: dict
    """The weight of each candidate in each of its groups."""
    top_k: int | None = None
    target: dict | None = None
    decay: float = 0.8
    stop: float = 0.3

    def rows(self):
        return pd.DataFrame(
            {"ranking_id": f"{query}/{number}", "query_id": query, "position": position}
            | {"candidate_id": name}
            for query, rankings in self.samples.items()
            for number, ranking in enumerate(rankings)
            for position, name in enumerate(ranking, 1)
        ).sample(frac=1, random_state=0)

    def judgments(self):
        rows = [(q, *pair) for q, grades in self.grades.items() for pair in grades.items()]
        return pd.DataFrame(rows, columns=["query_id", "candidate_id", "utility"])

    def candidates(self):
        rows = [(c, *pair) for c, weights in self.weights.items() for pair in weights.items()]
        return pd.DataFrame(rows, columns=["candidate_id", "team", "weight"])

    @property
    def groups(self):
        return sorted({group for weights in self.weights.values() for group in weights})

    @property
    def counted(self):
        """The shown rankings of each query that has something relevant."""
        return {
            query: [ranking[: self.top_k] for ranking in self.samples.get(query, [[]])]
            for query, grades in self.grades.items()
            if any(grades.values())
        }

    def by_group(self, amounts):
        return np.array(
            [sum(x * self.weights[c].get(g, 0) for c, x in amounts.items()) for g in self.groups]
        )

    def shares(self, amounts):
        return self.by_group(amounts) / self.by_group(amounts).sum()

    def aim(self, query):
        if self.target:
            return np.array([self.target[group] for group in self.groups])
        return self.shares(Counter(list(self.grades[query])))

    def attention(self, query, rankings):
        found = Counter()
        for ranking in rankings:
            reach = 1 / len(rankings)
            for name in ranking[: self.top_k]:
                found[name] += reach
                reach *= self.decay * (1 - self.stop * (self.grades[query].get(name, 0) > 0))
        return found

    def best_orders(self, query):
        grades = self.grades[query]
        tiers = [
            itertools.permutations([name for name in grades if grades[name] == grade])
            for grade in sorted(set(grades.values()), reverse=True)
        ]
        return [sum(parts, ()) for parts in itertools.product(*tiers)]

    def skews(self, query, ranking):
        pairs = zip(self.groups, self.shares(Counter(ranking)), self.aim(query), strict=True)
        with np.errstate(divide="ignore"):
            return {group: np.log(share / aim) for group, share, aim in pairs if share or aim}

    def of_query(self, query):
        """Each metric that is one number for a query. An empty ranking has no shares."""
        rankings, grades = self.counted[query], self.grades[query]

        def gain(ranking):
            return sum(grades.get(name, 0) * w(i) for i, name in enumerate(ranking, 1))

        orders = self.best_orders(query)
        found = {"nDCG": mean(map(gain, rankings)) / gain(orders[0][: self.top_k])}
        given, due = self.attention(query, rankings), self.attention(query, orders)
        pairs = {
            "": [np.array([each[name] for name in self.weights]) for each in (given, due)],
            "Group": [self.by_group(given), self.by_group(due)],
        }
        for prefix, (e, t) in pairs.items():
            values = {"EED": e @ e, "EER": e @ t, "EEL": (e - t) @ (e - t)}
            found |= {prefix + name: value for name, value in values.items()}
        if rankings != [[]]:
            heeds = [{c: 1 / np.log2(max(i, 2)) for i, c in enumerate(r, 1)} for r in rankings]
            found["TrecAWRF"] = mean(
                1 - jensenshannon(self.shares(heed), self.aim(query)) ** 2 for heed in heeds
            )
            for name, pick in (("MinSkew", min), ("MaxSkew", max)):
                found[name] = mean(finite(pick(self.skews(query, r).values())) for r in rankings)
        return found

    def ndkl(self, query, ranking):
        prefixes = [self.shares(Counter(ranking[:i])) for i in range(1, len(ranking) + 1)]
        divergences = [entropy(shares, self.aim(query)) for shares in prefixes]
        return finite(np.average(divergences, weights=w(np.arange(1, len(ranking) + 1))))

    def metrics(self):
        by_query = [self.of_query(query) for query in self.counted]
        names = {name for found in by_query for name in found}
        found = {name: mean(each[name] for each in by_query if name in each) for name in names}
        found["NDKL"] = mean(self.ndkl(q, r) for q, rs in self.counted.items() for r in rs if r)
        totals = Counter()
        for ranking in itertools.chain(*self.samples.values()):
            totals.update({name: w(i) for i, name in enumerate(ranking[: self.top_k], 1)})
        x = np.array([totals[name] for name in self.weights])
        gini = np.abs(x[:, None] - x).mean() / (2 * x.mean())
        return found | {"Gini": gini, "Coverage": (x > 0).mean(), "Entropy": entropy(x, base=2)}

    def prefix_gap(self, metric, members):
        """rND or rKL of a list of booleans, or None where no order would make a difference."""

        def total(order):
            whole, found = np.mean(order), 0
            for i in range(10, len(order[: self.top_k]) + 1, 10):
                top = np.mean(order[:i])
                divergence = entropy([top, 1 - top], [whole, 1 - whole], base=2)
                found += w(i) * (abs(top - whole) if metric == "rND" else divergence)
            return found

        worst = max(total(sorted(members)), total(sorted(members, reverse=True)))
        return total(members) / worst if worst > 1e-12 else None

    def group_metrics(self):
        """By metric and group. rND, rKL and ARP mean something only for whole memberships."""
        by_query = defaultdict(list)
        for query in self.counted.keys() & self.samples.keys():
            own = defaultdict(list)
            for ranking in self.samples[query]:
                for group, skew in self.skews(query, ranking[: self.top_k]).items():
                    own["Skew", group].append(finite(skew))
                for metric, group in itertools.product(("rND", "rKL"), self.groups):
                    members = [group in self.weights[name] for name in ranking]
                    if (gap := self.prefix_gap(metric, members)) is not None:
                        own[metric, group].append(gap)
            for key, values in own.items():
                by_query[key].append(mean(values))
        keys = itertools.product(("Skew", "rND", "rKL"), self.groups)
        return {key: mean(by_query[key]) for key in keys} | self.sums() | self.arp()

    def sums(self):
        def total(rankings, f):
            return sum(self.by_group({c: f(i) for i, c in enumerate(r, 1)}) for r in rankings)

        every = [r[: self.top_k] for rankings in self.samples.values() for r in rankings]
        counted = list(itertools.chain(*self.counted.values()))
        merit = sum(len(rs) * self.by_group(self.grades[q]) for q, rs in self.counted.items())
        with np.errstate(divide="ignore", invalid="ignore"):
            columns = {
                "EXP": total(every, w) / self.by_group(Counter(list(self.weights))) / len(every),
                "EXPU": total(counted, w) / merit,
                "ERBR": total(counted, lambda i: (1 - self.decay) * self.decay ** (i - 1)) / merit,
            }
        return {
            (metric, group): finite(value)
            for metric, values in columns.items()
            for group, value in zip(self.groups, values, strict=True)
        }

    def arp(self):
        found = defaultdict(list)
        for ranking, group in itertools.product(
            itertools.chain(*self.samples.values()), self.groups
        ):
            members = [group in self.weights[name] for name in ranking[: self.top_k]]
            if wins := [a for a, b in itertools.combinations(members, 2) if a != b]:
                found[group].append(np.mean(wins))
        return {("ARP", group): mean(found[group]) for group in self.groups}


def finite(value):
    return float(value) if np.isfinite(value) else None


def random_run(seed, *, membership="one", **options):
    """Query 0 has nothing relevant, 1 no ranking, and 2 no judgments. Lengths and samples vary."""
    random = np.random.default_rng(seed)
    names = [f"{number:03}" for number in range(60)]

    def some(least, most):
        return random.choice(names[:50], random.integers(least, most), replace=False).tolist()

    def groups():
        count = 1 if membership == "one" else random.integers(1, 3)
        return {
            group: random.uniform(0.1, 1) if membership == "split" else 1
            for group in random.choice(list("abc"), count, replace=False).tolist()
        }

    grades = {}
    for query in "013456":
        judged = some(5, 8)
        values = [2, 0, *random.choice([0, 1, 1, 2.5], len(judged) - 2).tolist()]
        grades[query] = {
            name: value * (query != "0") for name, value in zip(judged, values, strict=True)
        }
    samples = {query: [some(8, 45) for _ in range(random.integers(1, 4))] for query in "023456"}
    return Run(samples, grades, {name: groups() for name in names}, **options)
