import shutil

import openpyxl
import pandas as pd
import pytest

import osa_bridge
from tests.clinic import DESCRIBED, clinic

FORMULA = "=1+1 é"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    raw = clinic().rename(columns={"snoring": FORMULA})
    out = tmp_path_factory.mktemp("exported")
    return osa_bridge.run(
        raw, **DESCRIBED, out=out, engine="native", methods="rf,density", splits=1
    )


def test_a_formula_stays_text_in_a_workbook(run):
    (path,) = osa_bridge.export(run, "xlsx")
    sheet = openpyxl.load_workbook(path)["importances"]
    assert {cell.data_type for row in sheet for cell in row if cell.value == FORMULA} == {"s"}


def test_a_formula_stays_text_in_csv_and_numbers_are_whole(run):
    osa_bridge.export(run, "CSV")
    table = pd.read_csv(run.folder / "export" / "importances.csv", engine="pyarrow")
    assert f"'{FORMULA}" in set(table["variable"])
    assert table["value"].equals(run.table("importances")["value"])


@pytest.mark.r
def test_r_loads_the_rdata_with_its_numbers_blanks_and_text(run):
    from osa_bridge.r import session

    paths = ", ".join(f'"{path.as_posix()}"' for path in osa_bridge.export(run, "rdata"))
    found = session.evaluate(
        f"""local({{
            for (path in c({paths})) load(path)
            c(sum(predictions$probability, na.rm = TRUE), sum(is.na(predictions$split)),
              sum(is.na(predictions$variant)), sum(importances$variable == "=1+1 \\u00e9"))
        }})"""
    )
    ours = run.predictions
    expected = [ours["probability"].sum(), *ours[["split", "variant"]].isna().sum(), 2]
    assert list(found) == pytest.approx(expected, rel=1e-12)


@pytest.mark.r
def test_r_loads_an_empty_table_with_its_columns(run, tmp_path):
    from osa_bridge.r import session

    folder = shutil.copytree(run.folder, tmp_path / "run")
    run.table("splits").head(0).to_parquet(folder / "splits.parquet")
    osa_bridge.export(folder, "rdata")
    found = session.evaluate(
        f"""local({{
            load("{folder.as_posix()}/export/splits.RData")
            as.numeric(c(dim(splits), is.character(splits$subject), is.logical(splits$test)))
        }})"""
    )
    assert list(found) == [0, run.table("splits").shape[1], 1, 1]
