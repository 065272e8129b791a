"""Runs under FasterRisk's own Python. For each line "ITEMS FILE", prints its best card's loss."""

import sys
from functools import cache

import numpy as np
from fasterrisk.fasterrisk import RiskScoreOptimizer

load = cache(np.load)

for line in sys.stdin:
    items, path = line.rstrip("\n").split(" ", 1)
    X, signs = load(path)[:, 1:], 2 * load(path)[:, 0] - 1
    optimizer = RiskScoreOptimizer(X=X, y=signs, k=int(items))
    optimizer.optimize()
    multiplier, intercept, points = optimizer.get_models(model_index=0)
    print(np.logaddexp(0, -signs * (intercept + X @ points) / multiplier).sum(), flush=True)
