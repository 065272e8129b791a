"""Run folders made by hand, so that every figure in their reports can be worked out."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from osa_bridge.cohort import save_cleaned
from osa_bridge.cohort.model import Cleaned, Codebook, Cohort, Variable
from osa_bridge.modelling.registry import METHODS
from osa_bridge.results.folder import finish
from osa_bridge.results.manifest import Manifest, MethodInfo, Settings
from osa_bridge.results.schema import FitKey
from osa_bridge.results.store import write_manifest
from osa_bridge.results.subgroups import subgroup_tables
from osa_bridge.study.jobs import scored
from osa_bridge.study.selection import select

SKILL = {"lda": 1.8, "qda": 1.0, "rf": 2.0, "svm": 0.0}
OWN = "MyLab.models:make"
PARAMETERS = {"rf": {"mtry": 2}, "svm": {"kernel": "linear", "C": 0.001, "gamma": 1.0}}
SUBSETS = {
    "survey": ("<script>", "$x_1$", "=site"),
    "craniofacial": ("bite",),
    "combined": ("<script>", "$x_1$", "=site", "bite"),
}


def small_cohort(graded=False):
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
    if graded:
        outcome = outcome * (1 + (answers["<script>"].to_numpy() > 2))
    columns = (pd.Series(values, answers.index) for values in (outcome, np.arange(122)))
    return Cleaned(
        Cohort(answers, *columns, codebook),
        np.arange(122) < 120,
        pd.DataFrame(log, columns=["target", "name", "action", "reason"]),
    )


def fit_tables(key, truth, settings, rng, shift=0):
    """Risks are `shift` too high on the log odds scale, and calibrated for a skill of 1."""
    skill = SKILL.get(key.method, 3) * (0.4 if key.subset == "craniofacial" else 1)
    steps = np.arange(max(len(settings.grades) - 1, 1))
    score = skill * (truth.to_numpy() - 0.5) + rng.normal(size=len(truth)) + shift
    thresholds = list(0.3 / (1 + steps)) if settings.leak_free else []
    promised = [min(0.9, settings.sensitivity)] * len(steps)
    fit = key.fit_row(
        parameters=PARAMETERS.get(key.method),
        held_out_auc=0.5 + skill / 10 if settings.leak_free else None,
        recipe=json.dumps({"thresholds": [0.8 * t for t in thresholds], "promised": promised}),
    )
    yield "fits", fit
    risks = expit(score[:, None] - 2 * steps)
    yield from scored(key, truth, risks, thresholds, settings.cuts).items()
    if key.method == "rf":
        names = SUBSETS[key.subset]
        for measure in ("gini", "accuracy"):
            values = rng.random(len(names))
            yield "importances", key.rows(variable=names, measure=measure, value=values)


def all_tables(outcome, settings, status, shift):
    rng = np.random.default_rng(1)
    for split in range(1, settings.splits + 1):
        if settings.split_by:
            test, site = np.arange(120) // 2 % settings.splits == split - 1, f"site {split}"
        else:
            test, site = np.repeat(rng.permutation(60) < 18, 2), None
        columns = {"subject": outcome.index, "test": test, "group": range(120), "held_out": site}
        yield "splits", pd.DataFrame({"split": split, **columns})
        for key in (FitKey(s, m, split=split) for s in settings.subsets for m in settings.methods):
            if (state := status(key)) in ("ok", "undefined"):
                for name, rows in fit_tables(key, outcome[test], settings, rng, shift):
                    yield name, rows.assign(defined=state == "ok") if name == "fits" else rows
            else:
                yield "fits", key.fit_row(state, notes=["A class is too small."])


def study_tables(cleaned, settings, status, shift):
    cohort = cleaned.cohort
    parts = list(all_tables(cohort.outcome, settings, status, shift))
    tables = {
        name: pd.concat((part for its, part in parts if its == name), ignore_index=True)
        for name in dict(parts)
    }
    if settings.leak_free and "predictions" in tables:
        fits = tables["fits"].astype({"held_out_auc": float})
        tables["fits"] = fits.assign(selected=select(fits, cohort.codebook, settings))
        tables["models"] = tables["fits"].query("split == split.max()").assign(split=None)
    return tables | subgroup_tables(cohort.answers, settings.by)


@pytest.fixture(scope="session")
def stored_run(tmp_path_factory):
    def make(command="run", status=lambda key: "ok", shift=0, **choices):
        defaults = {"protocol": "standard", "methods": tuple(SKILL), "subsets": ("combined",)}
        defaults["cuts"] = choices.get("grades", ())[1:]
        settings = Settings(engine="native", **{"splits": 4} | defaults | choices)
        folder, cleaned = tmp_path_factory.mktemp("run"), small_cohort(bool(settings.grades))
        save_cleaned(cleaned, folder)
        tables = study_tables(cleaned, settings, status, shift)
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
