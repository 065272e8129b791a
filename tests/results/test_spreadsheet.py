import openpyxl
import pandas as pd

from osa_bridge.results.spreadsheet import write_workbook

TEXTS = ["{=1+1}", "=1+1", "mailto:a", "007", "<r><t>a</t></r>", "<r>&</r>"]


def test_text_stays_text_in_a_workbook_and_blanks_stay_blank(tmp_path):
    frame = pd.DataFrame({"{=2}": [*TEXTS, None], "number": 1.5})
    write_workbook({"risks": frame}, tmp_path / "risks.xlsx")
    texts, numbers = openpyxl.load_workbook(tmp_path / "risks.xlsx")["risks"].columns
    assert [cell.value for cell in texts] == ["{=2}", *TEXTS, None]
    assert {cell.data_type for cell in texts[:-1]} == {"s"}
    assert numbers[1].value == 1.5
