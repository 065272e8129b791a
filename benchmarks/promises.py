"""Whether small studies drawn from a large cohort keep their promises on the subjects not drawn."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer
from threadpoolctl import threadpool_limits

import osa_bridge
from osa_bridge.cli.terminal import print_table, say
from osa_bridge.cohort import load_cohort, synthetic_cohort
from osa_bridge.cohort.model import Cohort
from osa_bridge.errors import NotEstimableError
from osa_bridge.modelling.imputation import Imputation, Unfilled
from osa_bridge.modelling.model import Model
from osa_bridge.modelling.registry import METHODS, imputer_for, suited
from osa_bridge.results.calibration import calibration_slope
from osa_bridge.results.manifest import Settings
from osa_bridge.results.metrics import auc, brier
from osa_bridge.results.prevalence import adjust_risk

DRAWN, MOST_UNSEEN = 100, 2_000
"""Of each class."""
CLASSIFIERS = [name for name in suited(graded=False) if METHODS[name].kind == "classifier"]


def _trial(cohort: Cohort, seed: int) -> Iterator[dict[str, Any]]:
    shuffled = cohort.outcome.sample(frac=1, random_state=seed)
    place = shuffled.groupby(shuffled).cumcount()[cohort.outcome.index].to_numpy()
    train, unseen = (
        cohort.rows(m) for m in (place < DRAWN, (place >= DRAWN) & (place < MOST_UNSEEN))
    )
    truth, share = unseen.outcome.to_numpy(), unseen.outcome.mean()
    settings = Settings(protocol="standard", engine="native", methods=(), subsets=())
    imputations: dict[str | None, Any] = {None: Unfilled(train)}
    for name in ("mice", "missforest"):
        imputations[name] = Imputation(METHODS[name], "native", train, True, seed)
    filled = {k: (i.training_rows(), i.transform(unseen.answers)) for k, i in imputations.items()}
    for method in map(METHODS.__getitem__, CLASSIFIERS):
        known, new = filled[None if method.has_card else imputer_for(method)]
        try:
            model = Model(method, settings, seed).fit(train, known)
        except NotEstimableError:
            continue
        in_study = model.predict_filled(new)[:, 0]
        risks, flagged = adjust_risk(in_study, 0.5, share), in_study >= model.recipe.thresholds[0]
        yield {
            "method": method.label,
            "auc": auc(truth, risks),
            "slope": calibration_slope(truth, risks).mean,
            "skill": 1 - brier(truth, risks) / (share * (1 - share)),
            "reached": float(flagged[truth == 1].mean() >= settings.sensitivity),
            "specificity": 1 - flagged[truth == 0].mean(),
        }


def _noise_headline(seed: int, folder: Path) -> pd.Series:
    """100 subjects, and five subsets of six items that have nothing to do with the outcome."""
    items = {name: [f"{name}{item}" for item in range(6)] for name in "abcde"}
    answers = np.random.default_rng(seed).integers(5, size=(100, 30))
    raw = pd.DataFrame(answers, columns=np.ravel(list(items.values()))).assign(y=[0, 1] * 50)
    study = folder / "noise.toml"
    study.write_text("[subsets]\n" + "".join(f"{k} = {v}\n" for k, v in items.items()))
    run = osa_bridge.run(
        raw, study=study, outcome="y", positive="1", engine="native", out=folder / str(seed),
        methods="lda,glm,rf,knn,gnb", subsets=list(items), splits=5,
    )  # fmt: skip
    return run.estimates.query("method == 'selected' and metric == 'auc'").iloc[0]


def main(
    data: Annotated[Path | None, typer.Argument(help="By default a synthetic cohort.")] = None,
    study: Annotated[Path | None, typer.Option(help="Its study file.")] = None,
    draws: int = 20,
    noise: Annotated[int, typer.Option(help="Also run this many studies of pure noise.")] = 0,
) -> None:
    cohort = (load_cohort(data, study=study) if data else synthetic_cohort(3_000, 271)).cohort
    if draws:
        with threadpool_limits(1):
            trials = pd.DataFrame(row for seed in range(draws) for row in _trial(cohort, seed))
        by_method = trials.groupby("method", sort=False)
        table = by_method.mean().assign(slope=by_method["slope"].median(), fits=by_method.size())
        title = f"{draws} draws from {data.name if data else 'a synthetic cohort'}"
        print_table(title, table.round(2).reset_index().astype(str))
    if noise:
        with tempfile.TemporaryDirectory() as folder:
            found = pd.DataFrame(_noise_headline(seed, Path(folder)) for seed in range(noise))
        say(
            f"On {noise} synthetic cohorts of noise the headline AUC averaged "
            f"{found['value'].mean():.3f}, and {(found['low'] > 0.5).sum()} lay above one half."
        )


if __name__ == "__main__":
    typer.run(main)
