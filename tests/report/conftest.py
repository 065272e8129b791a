"""Run folders made by hand, so that every figure in their reports can be worked out."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from osa_bridge.cohort import save_cleaned
from osa_bridge.cohort.model import Cleaned, Codebook, Cohort, Variable
from osa_bridge.modelling.registry import METHODS
from osa_bridge.results.folder import finish
from osa_bridge.results.manifest import Manifest, MethodInfo, Settings
from osa_bridge.results.metrics import classifier_metrics
from osa_bridge.results.schema import FitKey
from osa_bridge.results.store import write_manifest

SKILL = {"lda": 1.8, "qda": 1.0, "rf": 2.0, "svm": 0.0}
OWN = "MyLab.models:make"
PARAMETERS = {"rf": {"mtry": 2}, "svm": {"kernel": "linear", "C": 0.001, "gamma": 1.0}}
SUBSETS = {
    "survey": ("<script>", "$x_1$", "=site"),
    "craniofacial": ("bite",),
    "combined": ("<script>", "$x_1$", "=site", "bite"),
}


def small_cohort():
    """120 analysed subjects, half of them cases, then two with blanks and one with no outcome."""
    rng = np.random.default_rng(0)
    outcome = np.arange(122) % 2
    levels = {
        "$x_1$": ("binary", ("no", "yes")),
        "=site": ("nominal", ("north", "south", "island")),
        "bite": ("ordinal", ("normal", "deep", "open")),
    }
    codes = {
        "$x_1$": (rng.random(122) < 0.3 + 0.3 * outcome).astype(int),
        "=site": np.r_[2, rng.integers(0, 2, 121)],
        "bite": np.r_[-1, np.arange(1, 122) % 3],
    }
    answers = pd.DataFrame(
        {"<script>": rng.normal(2 * outcome)}
        | {name: pd.Categorical.from_codes(codes[name], levels[name][1]) for name in levels}
    ).set_axis([f"child-{number}" for number in range(122)])
    variables = [Variable(name="<script>", label="<script>", kind="continuous")] + [
        Variable(name=name, label=name, kind=kind, levels=words, scores=range(len(words)))
        for name, (kind, words) in levels.items()
    ]
    codebook = Codebook(
        title="clinic",
        outcome="osa",
        positive="yes",
        variables=variables,
        subsets=SUBSETS,
        cross_table=("bite", "$x_1$"),
    )
    log = [
        ("subject", "child-120", "too many blanks", "dropped for too many blanks"),
        ("subject", "child-121", "too many blanks", "dropped for too many blanks"),
        ("subject", "child-122", "no outcome", "dropped for having no outcome"),
        ("column", "<script>", "suspect", "it nearly gives the outcome away"),
        ("column", "comments", "dropped", "dropped as free text"),
    ]
    columns = (pd.Series(values, answers.index) for values in (outcome, np.arange(122)))
    return Cleaned(
        Cohort(answers, *columns, codebook),
        np.arange(122) < 120,
        pd.DataFrame(log, columns=["target", "name", "action", "reason"]),
    )


def fit_tables(key, truth, threshold, rng):
    skill = SKILL.get(key.method, 3) * (0.4 if key.subset == "craniofacial" else 1)
    risk = expit(skill * (truth.to_numpy() - 0.5) + rng.normal(size=len(truth)))
    yield "fits", key.fit_row(parameters=PARAMETERS.get(key.method), threshold=threshold)
    yield "metrics", key.metric_rows(classifier_metrics(truth.to_numpy(), risk))
    columns = {"subject": truth.index, "truth": truth.to_numpy(), "predicted": risk > 0.5}
    yield "predictions", key.rows(**columns, probability=risk, threshold=threshold)
    if key.method == "rf":
        names = SUBSETS[key.subset]
        for measure in ("gini", "accuracy"):
            values = rng.random(len(names))
            yield "importances", key.rows(variable=names, measure=measure, value=values)


def all_tables(outcome, settings, status):
    rng = np.random.default_rng(1)
    threshold = 0.3 if settings.protocol == "standard" else None
    for split in range(1, settings.splits + 1):
        test = np.repeat(rng.permutation(60) < 18, 2)
        yield (
            "splits",
            pd.DataFrame(
                {"split": split, "subject": outcome.index, "test": test, "group": range(120)}
            ).assign(held_out=None),
        )
        for key in (FitKey(s, m, split=split) for s in settings.subsets for m in settings.methods):
            if status(key) == "ok":
                yield from fit_tables(key, outcome[test], threshold, rng)
            else:
                yield "fits", key.fit_row(status(key), notes=["A class is too small."])


@pytest.fixture(scope="session")
def stored_run(tmp_path_factory):
    def make(command="run", status=lambda key: "ok", **choices):
        defaults = {"protocol": "standard", "methods": tuple(SKILL), "subsets": ("combined",)}
        settings = Settings(engine="native", **{"splits": 4} | defaults | choices)
        folder, cleaned = tmp_path_factory.mktemp("run"), small_cohort()
        save_cleaned(cleaned, folder)
        parts = list(all_tables(cleaned.cohort.outcome, settings, status))
        tables = {name: pd.concat(p for its, p in parts if its == name) for name, _ in parts}
        manifest = Manifest(
            command=command,
            complete=True,
            created="2025-01-01",
            data_name="clinic",
            data_hash="0",
            synthetic=False,
            seed=1,
            settings=settings,
            methods={
                name: MethodInfo(label=method.label, name=method.name, kind=method.kind)
                for name, method in METHODS.items()
            }
            | {OWN: MethodInfo(label=OWN, name=OWN, kind="classifier")},
            procedure=("Nothing was imputed.",),
            versions={"Python": "3.11"},
        )
        write_manifest(folder, manifest)
        return finish(folder, manifest, tables)

    return make
