from types import SimpleNamespace

import numpy as np
import pandas as pd

from osa_bridge.cohort import synthetic_cohort
from osa_bridge.modelling.encoding import indicator_codes
from osa_bridge.modelling.model import Model
from osa_bridge.modelling.registry import METHODS
from osa_bridge.results.manifest import Settings


def design_of(encoding, train, new, protocol):
    method = METHODS[{"numbers": "dt", "scaled": "knn", "levels": "tan"}[encoding]]
    settings = Settings(protocol=protocol, engine="native", methods=(), subsets=())
    model = Model(method, settings, seed=1).fit(train)
    encoded = model.encoder.transform(model.imputation.transform(new))
    return SimpleNamespace(**vars(model.design), new=encoded)


def complete(cleaned):
    return cleaned.cohort.rows(cleaned.cohort.answers.notna().all(axis=1).to_numpy())


def test_nominal_items_are_indicators_only_under_the_standard_protocol(cleaned):
    cohort = complete(cleaned)
    standard, paper = (
        design_of("numbers", cohort, cohort.answers, p) for p in ("standard", "paper")
    )
    assert cohort.answers["bite"].mode().item() == "deep"
    assert standard.X.filter(like="bite").columns.tolist() == ["bite = cross", "bite = open"]
    assert standard.X["bite = open"].eq(1).equals(cohort.answers["bite"].eq("open"))
    assert paper.X.equals(cohort.scores())


def test_rare_nominal_answers_share_an_indicator_that_names_none():
    answers = pd.Series([*"aaaaabccddddd"], dtype=pd.CategoricalDtype([*"abxcd"]), name="town")
    assert indicator_codes(answers) == {
        "town = a": [0],
        "town = (a rare answer)": [1, 2],
        "town = d": [3],
    }


def test_new_rows_are_scaled_by_the_training_rows(cleaned):
    cohort = complete(cleaned)
    design = design_of("scaled", cohort, cohort.answers.head(1).assign(age=20.0), "standard")
    age = cohort.answers["age"]
    np.testing.assert_allclose(design.new["age"], (20 - age.mean()) / age.std())


def test_an_answer_unseen_in_training_counts_as_the_nearest_seen(cleaned):
    cohort = complete(cleaned)
    loudest = cohort.scores()["snoring"].eq(4).to_numpy()
    design = design_of("levels", cohort.rows(~loudest), cohort.answers[loudest], "standard")
    assert design.new["snoring"].tolist() == [3.0] * loudest.sum()
    assert (
        design.X["age"].eq(1).equals(cohort.answers["age"][~loudest].pipe(lambda a: a > a.median()))
    )


def test_the_paper_protocol_uses_the_raw_bites_and_the_named_groups():
    cohort = synthetic_cohort().cohort.subset("craniofacial")
    design = design_of("levels", cohort, cohort.answers, "paper")
    groups = [design.X.columns[group["crossed"]].tolist() for group in design.options["groups"]]
    assert groups == [["overbite", "overjet"], ["midface_deficiency", "lower_face_height"]]
    abnormal = design.X[["overbite", "overjet"]] > 0
    assert pd.crosstab(*abnormal.to_numpy().T).to_numpy().tolist() == [[96, 23], [29, 25]]
