"""Craniofacial scores with the counts of the paper's Tables 2 and 9."""

import numpy as np
import pandas as pd

# Counts of the scores 0, 1 and 2 among 76 controls, then among 111 patients.
SCORED = {
    "profile": ((71, 0, 5), (83, 0, 28)),
    "midface_deficiency": ((60, 15, 1), (68, 39, 4)),
    "lower_face_height": ((61, 12, 3), (64, 40, 7)),
    "lip_strain": ((62, 13, 1), (70, 31, 10)),
    "palate": ((57, 16, 3), (53, 51, 7)),
    "posterior_bite": ((74, 1, 1), (94, 9, 8)),
}
# Counts of each overbite and overjet among analysed controls and patients, then excluded ones.
# The paper prints only sums of these: Table 2 over the first two, Table 9 by group.
_BITES = {
    ("normal", "normal"): (49, 47, 6, 3),
    ("deep bite", "normal"): (9, 18, 1, 0),
    ("normal", "increased"): (4, 11, 2, 1),
    ("deep bite", "increased"): (3, 12, 0, 0),
    ("normal", "reverse"): (1, 7, 0, 0),
    ("open bite", "normal"): (0, 2, 0, 0),
    ("open bite", "increased"): (0, 3, 0, 0),
    ("open bite", "reverse"): (1, 6, 0, 1),
}
BITE_SCORES = {
    "overjet": {"normal": 0, "increased": 2, "reverse": 2},
    "overbite": {"normal": 0, "deep bite": 0, "open bite": 2},
}
MEASURES = [*list(SCORED)[:-1], *BITE_SCORES, "posterior_bite"]

_NOISE = 2.2
"""How far one measure strays from the child's build. More makes the measures tell more together."""


def by_rank(values: np.ndarray, counts: tuple[int, ...]) -> np.ndarray:
    """Categories 0, 1, ... from the lowest values to the highest, in the counts' proportions."""
    positions = (values.argsort().argsort() + 0.5) / max(1, len(values)) * sum(counts)
    return np.searchsorted(np.cumsum(counts), positions)


def faces(
    patient: np.ndarray, labelled: np.ndarray, sparse: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    """The eight measures, and the index that sums them."""
    build = rng.normal(size=len(patient))

    def assigned(strata: np.ndarray, counts: list[tuple[int, ...]]) -> np.ndarray:
        severity = build + _NOISE * rng.normal(size=len(build))
        categories = np.zeros(len(build), dtype=int)
        for stratum, shares in enumerate(counts):
            for rows in ((strata == stratum) & labelled, (strata == stratum) & ~labelled):
                categories[rows] = by_rank(severity[rows], shares)
        return categories

    table = pd.DataFrame({name: assigned(patient, [*counts]) for name, counts in SCORED.items()})
    bites = assigned(patient + 2 * sparse, list(zip(*_BITES.values(), strict=True)))
    table[["overbite", "overjet"]] = np.array(list(_BITES))[bites]
    bite_scores = sum(table[name].map(scores) for name, scores in BITE_SCORES.items())
    return table[MEASURES].assign(craniofacial_index=table[list(SCORED)].sum(axis=1) + bite_scores)
