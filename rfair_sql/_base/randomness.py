"""Seeded randomness."""

import numpy as np

from rfair_sql._base.checks import require_count


def random_state(seed: int | None) -> np.random.Generator:
    """A generator of its own, so that the caller's global random state is left alone."""
    if seed is not None:
        require_count("seed", seed, least=0)
    return np.random.default_rng(seed)
