"""Make up weekly prices and profits of eight cafés: `python examples/pricing/generate.py`."""

from pathlib import Path

import numpy as np
import pandas as pd

CAFES = ["Aroma", "Bean", "Crema", "Drip", "Ember", "Filter", "Grind", "Hearth"]  # in order along one street
WEEKS, COST = 156, 1.2
NEXT_DOOR = np.eye(len(CAFES), k=1) + np.eye(len(CAFES), k=-1)


def cups(price: np.ndarray, tourists: np.ndarray, advert: np.ndarray) -> np.ndarray:
    """A café loses customers to cheaper cafés next door."""
    return 520 - 300 * (price - 3) + 70 * (price - 3) @ NEXT_DOOR + 100 * tourists + 40 * advert


def tables(seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The plays, and the true edges."""
    rng, count = np.random.default_rng(seed), len(CAFES)
    season = np.array(["winter", "spring", "summer", "autumn"])[np.arange(WEEKS) // 13 % 4]
    tourists = (season == "summer")[:, None]  # they raise all prices and all sales: a confounder
    advert = rng.random((WEEKS, count)) < 0.2
    price = np.round(rng.uniform(2.4, 4.0, (WEEKS, count)) + 0.3 * tourists, 2)
    profit = (price - COST) * (cups(price, tourists, advert) + rng.normal(0, 10, price.shape))
    plays = pd.DataFrame(
        {
            "week": np.repeat(pd.date_range("2022-01-03", periods=WEEKS, freq="7D"), count),
            "cafe": np.tile(CAFES, WEEKS),
            "price": price.ravel(),
            "profit": profit.ravel().round(2),
            "season": np.repeat(season, count),
            "advert": advert.ravel().astype(int),
        }
    )
    source, target = np.nonzero(NEXT_DOOR)
    return plays, pd.DataFrame({"source": np.take(CAFES, source), "target": np.take(CAFES, target)})


if __name__ == "__main__":
    for name, table in zip(("plays.csv", "edges.csv"), tables(), strict=True):
        table.to_csv(Path(__file__).with_name(name), index=False)
