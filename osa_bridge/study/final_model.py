"""A run's final model, fitted again from its recipe and held to the risks that the run stored."""

from dataclasses import dataclass

import numpy as np

from osa_bridge.cohort import load_cleaned
from osa_bridge.cohort.model import Cohort
from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.execution.versions import versions
from osa_bridge.modelling.model import Model, Recipe
from osa_bridge.modelling.probes import probe_rows
from osa_bridge.modelling.registry import describe, method_for
from osa_bridge.modelling.splits import model_seed
from osa_bridge.results.manifest import Settings
from osa_bridge.results.store import Run
from osa_bridge.study.options import choose_engine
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

    def fit(self) -> Model:
        model = Model(method_for(self.method), self.settings, model_seed(self.settings, None))
        try:
            model.fit(self.cohort, recipe=self.recipe)
        except NotEstimableError as error:
            raise self._refusal(str(error)) from error
        if self.recipe:
            moved = np.abs(
                model.predict(probe_rows(self.cohort.answers)) - self.recipe.probes
            ).max()
            if not moved <= SAME_RISK:
                raise InputError(
                    f"The run's {model.method.label} model cannot be reproduced here: a stored "
                    f"risk differs by {moved:.2g}. {self._changes()} Use the engine and versions "
                    f"in {self.run.folder / 'manifest.json'}, or repeat the study in a new folder."
                )
        return model

    def _refusal(self, reason: str) -> InputError:
        label = method_for(self.method).label
        return InputError(f"{label} cannot be fitted. {reason} Try another --method.")

    def _changes(self) -> str:
        then = self.run.manifest.versions | {"The engine": self.run.manifest.settings.engine}
        now = versions(self.settings.engine) | {"The engine": self.settings.engine}
        changes = [f"{k} was {then[k]} and is {v}." for k, v in now.items() if then.get(k, v) != v]
        return " ".join(changes) or "Its code, or the cohort in the folder, may have been edited."

    def description(self, model: Model) -> str:
        auc = self.run.metrics.query("metric == 'auc'").groupby(["subset", "method"])["value"]
        mean = auc.mean().get((self.subset, self.method), np.nan)
        fitted_now = " The run stored no model, so this one was fitted now." * (not self.recipe)
        return (
            f"{model.method.name} ({describe(model.estimator)}) on subset {self.subset}. Its mean "
            f"AUC on the study's test sets was {mean:.2f}.{fitted_now}"
        )


def final_model(run: Run, method: str, subset: str | None, engine: str | None) -> FinalModel:
    stored = run.manifest.settings
    evaluated = [name for name in stored.methods if method_for(name).kind == "classifier"]
    if run.manifest.command == "compare" or not evaluated:
        raise InputError(f"{run.folder} holds no classifier's study. Make one with `run`.")
    method = one_of("classifier in this run named", method, evaluated)
    whole = load_cleaned(run.folder).cohort
    largest = max(stored.subsets, key=lambda name: len(whole.codebook.subsets[name]))
    subset = one_of("subset in this run named", subset or largest, stored.subsets)
    chosen = choose_engine(engine or stored.engine)
    tune_in = stored.tune_in if chosen == "r" else chosen
    settings = stored.model_copy(update={"engine": chosen, "tune_in": tune_in})
    rows = run.table("models").query("subset == @subset and method == @method")
    row = next(rows.itertuples(), None)
    recipe = Recipe.model_validate_json(row.recipe) if row and row.status == "ok" else None
    final = FinalModel(run, method, subset, whole.subset(subset), settings, recipe)
    if row and not recipe:
        raise final._refusal(row.notes)
    return final
