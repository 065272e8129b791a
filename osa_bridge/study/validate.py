"""A run's model and screening cut, tested unchanged on a second cohort."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from osa_bridge.cohort import fingerprint, load_cleaned, read_second_cohort, save_cleaned
from osa_bridge.cohort.model import Cleaned, Cohort
from osa_bridge.cohort.readers import Data, PathLike
from osa_bridge.errors import InputError
from osa_bridge.execution.versions import versions
from osa_bridge.modelling.encoding import term_name
from osa_bridge.modelling.method import describe
from osa_bridge.modelling.model import Model
from osa_bridge.results.case_mix import compare_column
from osa_bridge.results.folder import RESULTS, claim, finish
from osa_bridge.results.manifest import Development, Manifest, Settings
from osa_bridge.results.schema import COLUMNS, FitKey, Tables
from osa_bridge.results.store import Run, load
from osa_bridge.results.subgroups import SMALLEST
from osa_bridge.study.computing import completed_tables
from osa_bridge.study.final_model import FinalModel, final_model
from osa_bridge.study.jobs import scored
from osa_bridge.study.options import Names, check_prevalence, split_names
from osa_bridge.study.overlap import overlap
from osa_bridge.study.reporting import write_report
from osa_bridge.study.rules import rule_methods
from osa_bridge.wording import counted


def _overlap(new: Data, cohort: Cohort, final: FinalModel, sheet: str | None) -> pd.DataFrame:
    """A model's few inputs may not tell subjects apart, so all are used where the file has them."""
    study = load_cleaned(final.run.folder).cohort
    if len(cohort.variables) < len(study.variables):
        with suppress(InputError):
            read = read_second_cohort(new, study.codebook, sheet=sheet)
            cohort = replace(cohort, answers=read.answers, codebook=read.codebook)
    return overlap(_with_inputs_of(cohort, study), cohort)


def _with_inputs_of(cohort: Cohort, study: Cohort) -> Cohort:
    return replace(study, answers=study.answers[cohort.answers.columns])


def _second_cohort(new: Data, final: FinalModel, sheet: str | None, by: list[str]) -> Cleaned:
    """The file's subjects, of whom those are included who are new and can be given a risk."""
    inputs = tuple(each.name for each in final.codebook.variables)
    codebook = final.codebook.model_copy(update={"subsets": {final.subset: inputs}})
    read = read_second_cohort(new, codebook, sheet=sheet, keep=by)
    cohort = Cohort(
        read.answers, read.outcome, read.groups, read.codebook, read.strata, read.totals
    )
    log = pd.concat([read.log, _overlap(new, cohort, final, sheet)], ignore_index=True)
    seen = log.loc[log["action"] == "already seen", "name"]
    cleaned = Cleaned(cohort, ~cohort.answers.index.isin([*seen, *read.withheld.index]), log)
    _require_enough(cleaned.cohort, len(seen), read.withheld.drop(seen, errors="ignore"))
    return cleaned


def _require_enough(cohort: Cohort, seen: int, withheld: pd.Series) -> None:
    if (subjects := cohort.groups.nunique()) >= SMALLEST and cohort.outcome.nunique() > 1:
        return
    fault = f"has {counted(subjects, 'subject')} to test on"
    fault = fault if subjects < SMALLEST else "has the same outcome for every subject"
    causes = f" The study has already seen {seen:,} of its rows." if seen else ""
    if len(withheld):
        causes += f" {len(withheld):,} can get no risk; for the first, {withheld.iloc[0]}."
    raise InputError(
        f"The second cohort {fault}.{causes} A validation needs at least {SMALLEST} new subjects, "
        "with and without the outcome. For risks alone, use `predict`."
    )


def _measured(cohort: Cohort) -> Iterator[tuple[str, pd.Series, bool]]:
    """The outcome and each input as numbers, and whether their mean is a share."""
    codebook, scores = cohort.codebook, cohort.scores()
    for grade, label in list(enumerate(codebook.grades)) or [(1, "positive")]:
        yield term_name(codebook.outcome, label), cohort.outcome.eq(grade).astype(float), True
    for variable in cohort.variables:
        answers = cohort.answers[variable.name]
        if variable.kind in ("continuous", "ordinal"):
            yield variable.name, scores[variable.name], False
            continue
        for level in variable.levels[-1:] if variable.kind == "binary" else variable.levels:
            given = answers.eq(level).astype(float).where(answers.notna())
            yield term_name(variable.name, level), given, True


def _case_mix(study: Cohort, new: Cohort) -> pd.DataFrame:
    rows = pd.DataFrame(
        {"variable": name, **compare_column(old, now, (study.groups, new.groups), share=share)}
        for (name, old, share), (_, now, _) in zip(_measured(study), _measured(new), strict=True)
    )
    # An answer that is rare in both cohorts is not even named.
    return rows[rows["measure"].eq("mean") | rows["study"].gt(0) | rows["new"].gt(0)]


def _tested(final: FinalModel, model: Model, cohort: Cohort, settings: Settings) -> Tables:
    """The rows that one model adds. Its risks and cuts are those that `predict` would give."""
    key = FitKey(final.subset, final.method, model.method.engine(settings.engine), split=1)
    local = partial(final.at_prevalence, prevalence=settings.prevalence)
    risks, cuts = local(model.predict(cohort.answers)), local(model.recipe.thresholds).tolist()
    expected = [
        (final.subset, final.method, metric, *found[:3])
        for metric, found in final.evaluation.expected(final.subset, final.method).items()
    ]
    return scored(key, cohort.outcome, risks, cuts, settings.cuts) | {
        "fits": key.fit_row(
            implementation=describe(model.estimator),
            threshold=cuts[0],
            promised=min(model.recipe.promised),
            recipe=model.recipe.model_dump_json(),
        ),
        "expected": pd.DataFrame(expected, columns=list(COLUMNS["expected"])),
    }


def _manifest(final: FinalModel, model: Model, cleaned: Cleaned, settings: Settings) -> Manifest:
    study, codebook = final.run.manifest, cleaned.labelled.codebook
    return Manifest(
        command="validate",
        data_name=codebook.title,
        data_hash=fingerprint(cleaned),
        synthetic=codebook.synthetic,
        seed=study.seed,
        settings=settings,
        methods={name: study.methods[name] for name in settings.methods}
        | rule_methods(final.cohort.codebook),
        versions=versions(settings.engine),
        development=Development(
            data_name=study.data_name,
            data_hash=study.data_hash,
            synthetic=study.synthetic,
            subjects=len(final.cohort.outcome),
            model=final.description(model),
        ),
    )


def _refuse_another_validation(folder: Path, found: Manifest, wanted: Manifest) -> None:
    def identity(manifest: Manifest) -> dict[str, object]:
        settings = manifest.settings
        model = manifest.development, settings.model_dump(exclude={"by", "prevalence"})
        return {"cohort": manifest.data_hash, "model": model, "prevalence": settings.prevalence}

    for what, there in identity(found).items():
        if found.complete and there != identity(wanted)[what]:
            raise InputError(
                f"{folder} holds a validation with another {what}. Choose another folder with "
                "--out, or delete this one."
            )


def validate(
    run: Run | PathLike,
    new: Data,
    method: str | None = None,
    *,
    subset: str | None = None,
    by: Names = None,
    out: PathLike | None = None,
    prevalence: float | None = None,
    engine: str | None = None,
    sheet: str | None = None,
) -> Run:
    """Test a run's model and screening cut, unchanged, on a second cohort.

    Subjects whom the study has already seen are left out. The result is a run folder of its own,
    with `predictions`, `estimates` and a report.

    Parameters
    ----------
    run : Run or path
        A finished study.
    new : path or DataFrame
        The second cohort, with the study's column names and its outcome.
    method, subset : str, optional
        By default the run's own choice. Another method takes the run's largest subset.
    by : list of str, optional
        Columns whose values, or bands, are subgroups to give results for.
    out : path, optional
        The folder to write; by default under `results`, named after the file.
    prevalence : float, optional
        The share of cases that the risks are stated for; by default the run's.
    engine : {"r", "native"}, optional
        By default the run's. Either must give the risks that the run stored.
    sheet : str, optional
        The sheet or R frame to read.

    Examples
    --------
    >>> validate("results/clinic", "site_b.csv", by=["sex"]).estimates  # doctest: +SKIP
    """
    run = run if isinstance(run, Run) else load(run)
    source = None if isinstance(new, pd.DataFrame) else Path(new)
    folder = Path(out or RESULTS / (f"{source.stem}-validation" if source else "validation"))
    if source and source.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder} holds this command's input. Choose another folder with --out.")
    check_prevalence(prevalence, run.manifest.settings.grades)
    final, columns = final_model(run, method, subset, engine), split_names(by)
    cleaned = _second_cohort(new, final, sheet, columns)
    cohort, model = cleaned.cohort, final.fit()
    one_test = {"splits": 1, "split_by": None, "primary": None, "by": tuple(columns)}
    settings = final.settings.model_copy(
        update={
            "methods": (final.method,),
            "subsets": (final.subset,),
            "prevalence": prevalence or final.settings.prevalence,
            **one_test,
        }
    )
    everyone = {1: np.ones(len(cohort.outcome), dtype=bool)}
    tables = completed_tables(_tested(final, model, cohort, settings), cleaned, everyone, settings)
    tables["case_mix"] = _case_mix(_with_inputs_of(cohort, final.cohort), cohort)
    manifest = _manifest(final, model, cleaned, settings)
    with claim(folder, manifest) as found:
        _refuse_another_validation(folder, found, manifest)
        validation = finish(folder, manifest, tables, partial(save_cleaned, cleaned))
        write_report(validation)
    return validation
