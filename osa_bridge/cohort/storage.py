"""Keeping a cleaned cohort in a run folder."""

import hashlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from osa_bridge.cohort.log import LOG_COLUMNS
from osa_bridge.cohort.model import Cleaned, Codebook, Cohort
from osa_bridge.errors import InputError
from osa_bridge.results.store import replacing

FILES = _COHORT, _CODEBOOK, _LOG = ("cohort.parquet", "codebook.json", "cleaning.parquet")

# Variables' names are trimmed, so none can collide with one that starts with a space.
_SUBJECT, _OUTCOME, _GROUPS, _INCLUDED = " subject", " outcome", " family", " included"
_STRATUM, _TOTAL = " stratum ", " total "
_NOT_ANALYSED = {"subsets", "title", "withheld", "readings", "decimal", "source"}
_NOT_ANALYSED |= {"target", "grouped_by", "rules", "score_limits"}


def save_cleaned(cleaned: Cleaned, folder: str | PathLike[str]) -> None:
    cohort = cleaned.labelled
    about = {_OUTCOME: cohort.outcome, _GROUPS: cohort.groups, _INCLUDED: cleaned.included}
    about |= {f"{_STRATUM}{name}": column for name, column in cohort.strata.items()}
    about |= {f"{_TOTAL}{name}": column for name, column in cohort.totals.items()}
    rows = pd.concat([pd.DataFrame(about), cohort.answers], axis=1).rename_axis(_SUBJECT)
    with replacing(Path(folder, _COHORT)) as scratch:
        rows.to_parquet(scratch)
    with replacing(Path(folder, _CODEBOOK)) as scratch:
        scratch.write_text(cohort.codebook.model_dump_json(indent=2), encoding="utf-8")
    with replacing(Path(folder, _LOG)) as scratch:
        cleaned.log.to_parquet(scratch, index=False)


def load_cleaned(folder: str | PathLike[str]) -> Cleaned:
    try:
        codebook = Codebook.model_validate_json(Path(folder, _CODEBOOK).read_bytes())
        rows = pd.read_parquet(Path(folder, _COHORT)).rename_axis("subject")
        log = pd.read_parquet(Path(folder, _LOG))[LOG_COLUMNS]
        answers = {
            v.name: rows[v.name].astype(float if v.kind == "continuous" else v.dtype)
            for v in codebook.variables
        }
        outcome, groups = rows[_OUTCOME].rename("outcome"), rows[_GROUPS].rename("groups")
        totals = pd.DataFrame({name: rows[_TOTAL + name] for name in codebook.rules})
        included = rows[_INCLUDED].to_numpy(dtype=bool)
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        raise InputError(
            f"The cohort kept in {folder} ({', '.join(FILES)}) is missing or damaged. "
            "Repeat the command that made the folder."
        ) from error
    strata = {n.removeprefix(_STRATUM): rows[n] for n in rows if n.startswith(_STRATUM)}
    cohort = Cohort(pd.DataFrame(answers), outcome, groups, codebook, pd.DataFrame(strata), totals)
    return Cleaned(cohort, included, log)


def fingerprint(cleaned: Cleaned, strata: Sequence[str] = ()) -> str:
    """A SHA-256 of what is analysed. The file's name, format and spellings do not enter it.

    Nor do the cohort's strata, but for those that `strata` names because the fits depend on them.
    """
    cohort = cleaned.labelled
    digest = hashlib.sha256(cohort.codebook.model_dump_json(exclude=_NOT_ANALYSED).encode())
    digest.update("\n".join(cohort.answers.index).encode())
    codes = (column for _, column in cohort.codes().items())
    for values in (cohort.outcome, cohort.groups, cleaned.included, *codes):
        # Adding zero turns -0.0 into 0.0; NaN has many bit patterns, and infinity one.
        numbers = np.nan_to_num(np.asarray(values, dtype=float) + 0.0, nan=np.inf)
        digest.update(numbers.astype("<f8").tobytes())
    for name in strata:
        digest.update(cohort.strata[name].to_csv(index=False, lineterminator="\n").encode())
    return digest.hexdigest()
