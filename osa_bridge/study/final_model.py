"""A run's final model, fitted again from its recipe and held to the risks that the run stored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from osa_bridge.cohort import load_cleaned
from osa_bridge.cohort.model import Codebook, Cohort
from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Floats
from osa_bridge.execution.versions import versions
from osa_bridge.modelling.method import describe
from osa_bridge.modelling.model import Model, Recipe
from osa_bridge.modelling.probes import probe_rows
from osa_bridge.modelling.registry import classifiers, is_users_own, method_for
from osa_bridge.modelling.splits import model_seed
from osa_bridge.results.estimates import Evaluation
from osa_bridge.results.manifest import Settings
from osa_bridge.results.prevalence import adjust_risk
from osa_bridge.results.schema import flags_everyone
from osa_bridge.results.store import Run
from osa_bridge.study.options import choose_engine
from osa_bridge.study.selection import largest_subset, ranked
from osa_bridge.wording import one_of

SAME_RISK = 1e-3
"""A refit is the run's model if no probe's risk has moved further than this."""


@dataclass(frozen=True)
class FinalModel:
    run: Run
    method: str
    subset: str
    cohort: Cohort
    """The subjects that it learns from, with the subset's variables."""
    settings: Settings
    recipe: Recipe | None
    """None if the run stored no model, as under the paper protocol."""

    @property
    def codebook(self) -> Codebook:
        """The study's, with only the variables that new subjects must have."""
        items = self.run.table("card_items").query("split.isna()")
        own = items["method"].eq(self.method) & items["subset"].eq(self.subset)
        asked = set(items.loc[own, "variable"]) or set(self.cohort.answers)
        variables = tuple(each for each in self.cohort.variables if each.name in asked)
        return self.cohort.codebook.model_copy(update={"variables": variables})

    def fit(self) -> Model:
        model = Model(method_for(self.method), self.settings, model_seed(self.settings, None))
        try:
            model.fit(self.cohort, recipe=self.recipe)
        except NotEstimableError as error:
            raise self.refusal(str(error)) from error
        if self.recipe:
            probes = model.imputation.transform(probe_rows(self.cohort.answers))
            moved = np.abs(model.fingerprint(probes) - self.recipe.probes).max()
            if not moved <= SAME_RISK:
                raise InputError(
                    f"The run's {model.method.label} model cannot be reproduced here: a stored "
                    f"risk differs by {moved:.2g}. {self._changes()} Use the engine and versions "
                    f"in {self.run.folder / 'manifest.json'}, or repeat the study in a new folder."
                )
        return model

    def at_prevalence(self, risks: ArrayLike, prevalence: float | None) -> Floats:
        """From the model's risks or cuts, which hold at the study's share of cases."""
        return adjust_risk(risks, float(self.cohort.outcome.mean()), prevalence)

    def refusal(self, reason: str) -> InputError:
        label = method_for(self.method).label
        return InputError(f"{label} cannot be fitted. {reason} Try another --method.")

    def _changes(self) -> str:
        then = self.run.manifest.versions | {"The engine": self.run.manifest.settings.engine}
        now = versions(self.settings.engine) | {"The engine": self.settings.engine}
        changes = [f"{k} was {then[k]} and is {v}." for k, v in now.items() if then.get(k, v) != v]
        return " ".join(changes) or "Its code, or the cohort in the folder, may have been edited."

    @cached_property
    def evaluation(self) -> Evaluation:
        return Evaluation(self.run.manifest, self.run.table)

    @property
    def warning(self) -> str:
        own = self.run.table("models").query("subset == @self.subset and method == @self.method")
        doubts = {
            " The study did not show this model to be better than chance.": (
                self.evaluation.better_than_chance(self.subset, self.method)
            ),
            " Its estimate is not defined by the data, so some risks are arbitrary.": (
                own["defined"].all()
            ),
        }
        for cut in self.evaluation.cuts:
            doubts[f" {flags_everyone(cut)}"] = not self.evaluation.clears_nobody(
                self.subset, self.method, cut
            )
        return "".join(doubt for doubt, cleared in doubts.items() if not cleared)

    def description(self, model: Model) -> str:
        text = f"{model.method.name} ({describe(model.estimator)}) on subset {self.subset}."
        if tested := self.evaluation.expected(self.subset, self.method).get(self.evaluation.lead):
            measure = "ordinal c" if self.settings.grades else "AUC"
            text += (
                f" Its {measure} on the study's test sets was {tested.mean:.2f} "
                f"({tested.low:.2f} to {tested.high:.2f})."
            )
        if not self.recipe:
            text += " The run stored no model, so this one was fitted and calibrated now."
        return text + self.warning


def _choice(run: Run, methods: list[str], subsets: list[str]) -> tuple[str, str]:
    """The method and subset that the run would choose among these."""
    models = run.table("models").query("method in @methods and subset in @subsets")
    for row in ranked(models).sort_values("selected", ascending=False, kind="stable").itertuples():
        return row.method, row.subset
    # A run that stored no models has only its test sets to go by.
    aucs = run.metrics.query("metric == 'auc' and method in @methods and subset in @subsets")
    means = aucs.groupby(["method", "subset"])["value"].mean().dropna()
    return means.idxmax() if len(means) else (methods[0], subsets[0])


def final_model(
    run: Run, method: str | None = None, subset: str | None = None, engine: str | None = None
) -> FinalModel:
    """By default the run's own choice. A method that is not that one takes the largest subset."""
    stored = run.manifest.settings
    evaluated = classifiers(stored.methods)
    if run.manifest.command not in ("run", "replicate") or not evaluated:
        raise InputError(f"{run.folder} holds no classifier's study. Make one with `run`.")
    whole, named = load_cleaned(run.folder).cohort, bool(method)
    subset = subset and one_of("subset in this run named", subset, stored.subsets)
    largest = largest_subset(whole.codebook, stored)
    if stored.primary in evaluated:
        best, its_subset = stored.primary, largest
    else:
        best, its_subset = _choice(run, evaluated, [subset] if subset else list(stored.subsets))
    if not method and is_users_own(best):
        raise InputError(
            f"The run chose your estimator {best}. Using it runs that code, so name it yourself: "
            f"--method {best}"
        )
    method = one_of("classifier in this run named", method or best, evaluated)
    follows_the_run = not named or (method == best and not run.table("models").empty)
    subset = subset or (its_subset if follows_the_run else largest)
    chosen = choose_engine(engine or stored.engine)
    tune_in = stored.tune_in if chosen == "r" else chosen
    settings = stored.model_copy(update={"engine": chosen, "tune_in": tune_in})
    rows = run.table("models").query("subset == @subset and method == @method")
    row = next(rows.itertuples(), None)
    recipe = Recipe.model_validate_json(row.recipe) if row and row.status == "ok" else None
    final = FinalModel(run, method, subset, whole.subset(subset), settings, recipe)
    if row and not recipe:
        raise final.refusal(row.notes)
    return final
