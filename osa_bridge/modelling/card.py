"""What a points score adds to the results: its items, the risk of each total, and other lengths."""

import numpy as np
import pandas as pd
from sklearn.base import clone

from osa_bridge.modelling.card_encoding import CardEncoder
from osa_bridge.modelling.model import Model
from osa_bridge.results.metrics import auc
from osa_bridge.results.prevalence import adjust_risk
from osa_bridge.results.schema import FitKey

LONGEST = 10


def card_items(key: FitKey, model: Model) -> pd.DataFrame:
    assert isinstance(model.encoder, CardEncoder)
    items, names = model.estimator.cards_[-1].items, model.design.X.columns
    return key.rows(
        variable=pd.array([names[item.condition.column] for item in items], "str"),
        condition=pd.array([model.encoder.worded(item.condition) for item in items], "str"),
        points=np.array([item.points for item in items], dtype=np.int64),
        if_blank=np.array([item.points * item.condition.blank for item in items], dtype=np.int64),
    )


def card_risks(key: FitKey, model: Model) -> pd.DataFrame:
    """Each total that the items can add up to, with the risk and flag that `predict` gives it.

    Also how many of the training rows' cases and controls have that total.
    """
    card, possible = model.estimator.cards_[-1], {0}
    for item in card.items:
        possible |= {total + item.points for total in possible}
    totals = np.array(sorted(possible))
    log_odds = (card.intercept + card.slope * totals)[:, None]
    (risks,) = model.risks((log_odds - model.fitted.centre) / model.fitted.spread).T
    has_total = model.estimator.totals(model.design.X) == totals[:, None]
    return key.rows(
        total=totals,
        risk=adjust_risk(risks, model.design.y.mean(), model.settings.prevalence),
        screen_positive=risks >= model.recipe.thresholds[0],
        cases=has_total[:, model.design.y == 1].sum(axis=1),
        controls=has_total[:, model.design.y == 0].sum(axis=1),
    )


def card_lengths(key: FitKey, model: Model, tested: pd.DataFrame, truth: pd.Series) -> pd.DataFrame:
    """The test AUC of the best card of each length that can hold the forced items."""
    longest = max(LONGEST, model.estimator.max_items)
    longer = clone(model.estimator).set_params(max_items=longest)
    longer.fit(model.design.X, model.design.y)
    scores = np.array(longer.staged_decision_function(model.encoder.transform(tested)))
    rows = key.rows(items=np.arange(1, longest + 1), auc=auc(truth.to_numpy(), scores))
    return rows[rows["items"] >= len(longer.force)]
