import csv
import re

import numpy as np
import pandas as pd
import pytest

from osa_bridge.report import write_page
from osa_bridge.report.blocks import Bullets, Figure, Heading, Hover, Note, Section, Table
from osa_bridge.report.drawing import SYNTHETIC, render
from osa_bridge.results.spreadsheet import write_csv

MARKUP = "<script>alert(1)</script>"


def table(slug="t", number=1, **options):
    frame = pd.DataFrame({MARKUP: [MARKUP, "b"], "n": [3, 4], "x": [-0.001, np.nan]})
    return Table(slug, MARKUP, MARKUP, frame, number=number, **options)


def dot(canvas):
    canvas.set_layout_engine(None)
    axes = canvas.add_axes((0, 0, 1, 1), xlim=(0, 4), ylim=(0, 10))
    return [Hover(axes, 1, 9, MARKUP, radius=9)]


def test_users_text_stays_text_in_every_block(tmp_path):
    figure = Figure(MARKUP, MARKUP, MARKUP, dot, number=2, size=(2, 1))
    blocks = [MARKUP, Heading(MARKUP), Note(MARKUP), Bullets([MARKUP]), table(), figure]
    html = write_page(tmp_path, MARKUP, [Section(MARKUP, blocks)], subtitle=MARKUP).read_text()
    assert "<script" not in html
    assert html.count("&lt;script&gt;alert(1)&lt;/script&gt;") == 19
    assert {path.name for path in (tmp_path / "figures").iterdir()} == {
        "figure_02_script_alert_1_script.png",
        "figure_02_script_alert_1_script.pdf",
    }


def test_cells_keep_integers_and_show_undefined_as_a_dash():
    assert table().text().iloc[:, 1:].to_numpy().tolist() == [["3", "0.00"], ["4", "\N{EN DASH}"]]


def test_only_the_marked_cells_are_bold(tmp_path):
    marked = table(bold=pd.DataFrame({"n": [False, True]}))
    html = write_page(tmp_path, "t", [Section("s", [marked])]).read_text()
    assert re.findall(r"<td[^>]*><b>(.*?)</b>", html) == ["4"]


def test_file_names_are_distinct_and_stay_in_their_folder(tmp_path):
    write_page(tmp_path, "t", [Section("s", [table("../a"), table("A"), table("a", None)])])
    names = {path.name for path in (tmp_path / "tables").iterdir()}
    assert names == {"table_01_a.csv", "table_01_a_2.csv", "table_a.csv"}


def test_a_section_without_blocks_is_left_out(tmp_path):
    html = write_page(tmp_path, "t", [Section("Full", ["x"]), Section("Hollow", [])]).read_text()
    assert "Full" in html
    assert "Hollow" not in html


@pytest.mark.parametrize("synthetic", [True, False])
def test_synthetic_data_is_marked_in_the_page_the_tables_and_the_figures(tmp_path, synthetic):
    canvases = []
    blocks = [table(), table("p", None, from_cohort=False), Figure("f", "", "", canvases.append)]
    html = write_page(tmp_path, "t", [Section("s", blocks)], synthetic=synthetic).read_text()
    assert ("cohort is synthetic" in html) == synthetic
    assert ("synthetic" in (tmp_path / "tables/table_01_t.csv").read_text()) == synthetic
    assert "synthetic" not in (tmp_path / "tables/table_p.csv").read_text()
    assert (SYNTHETIC in [text.get_text() for text in canvases[0].texts]) == synthetic


def test_dollar_signs_in_a_figure_are_not_a_formula():
    def picture(label):
        return render(Figure("f", "", "", lambda c: c.text(0, 0, label) and None), False).png

    # Parsed as formulas, these two would look alike, and the third would raise.
    assert picture("$x_1$") != picture("$x_{1}$")
    assert picture(r"$\nonsense$").startswith(b"\x89PNG")


def test_a_hover_lands_on_its_point():
    (spot,) = render(Figure("f", "", "", dot, size=(2, 1)), False).spots
    assert (spot.left, spot.top, spot.width) == pytest.approx((25, 10, 12.5))


def test_a_cell_that_would_start_a_formula_stays_text(tmp_path):
    cells = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "-0.5", "a=b", None]
    frame = pd.DataFrame({"=name": cells, "level": pd.Categorical(cells), "number": -1.5})
    write_csv(frame, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    expected = ["'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "'\t=1", "-0.5", "a=b", ""]
    assert header == ["'=name", "level", "number"]
    assert rows == [[cell, cell, "-1.5"] for cell in expected]


def test_a_stacked_table_puts_intervals_under_their_figures(tmp_path):
    frame = pd.DataFrame({"Group": ["age (1 to 5)", "b"], "AUC": ["0.80 (0.70 to 0.90)", None]})
    stacked = Table("t", "", "", frame, stacked=True)
    html = write_page(tmp_path, "t", [Section("s", [stacked])]).read_text()
    cells = ["age (1 to 5)", "0.80<small>0.70 to 0.90</small>", "b", "\N{EN DASH}"]
    assert re.findall(r"<td[^>]*>(.*?)</td>", html) == cells


def test_writing_again_leaves_no_file_under_an_old_number(tmp_path):
    for number in (9, 1):
        write_page(tmp_path, "t", [Section("s", [table(number=number)])])
    assert [path.name for path in (tmp_path / "tables").iterdir()] == ["table_01_t.csv"]
