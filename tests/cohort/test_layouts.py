"""Finding the subjects among headers, labels, totals, notes and merged cells."""

import csv
import datetime
import statistics
from random import Random

import pandas as pd
import pytest
import xlsxwriter

from osa_bridge.errors import InputError
from tests.cohort.tables import answered, cells, read, read_like, write_csv

NAMES = ["id", "bmi", "item", "neck", "osa"]
RANDOM = Random(0)
ROWS = [
    [f"S{n}", RANDOM.randint(120, 260) / 10, n % 4, RANDOM.randint(220, 340) / 10, n % 3 % 2]
    for n in range(30)
]
IDS = [row[0] for row in ROWS]


def summary(label, statistic, rows=ROWS):
    return [label, *(round(statistic(column), 2) for column in list(zip(*rows, strict=True))[1:])]


def write_xlsx(path, rows, merged=()):
    with xlsxwriter.Workbook(path, {"default_date_format": "d-mmm"}) as book:
        sheet = book.add_worksheet()
        for top, left, bottom, right in merged:
            sheet.merge_range(top, left, bottom, right, "")
        for i, row in enumerate(rows):
            sheet.write_row(i, 0, row)
    return path


@pytest.fixture
def file(tmp_path):
    return lambda *rows, name="a.csv": write_csv(tmp_path / name, rows)


FOOTERS = {
    "four statistics": [
        summary("Mean", statistics.mean),
        summary("SD", statistics.stdev),
        summary("Min", min),
        summary("Max", max),
    ],
    "a median alone": [summary("Median", statistics.median)],
    "sums with no name": [summary("", sum)],
    "means under another name": [summary("All wards", statistics.mean)],
    "stale statistics": [["Min", 13, 0, 23, 0], ["Max", 25, 3, 33, 1]],
    "a block in another language": [summary("Mittel", statistics.mean), summary("Kleinster", min)],
    "a stale total": [["Total (n = 28)", 500, 40, 800, 9]],
    "a legend": [[], ["Confidential"], ["Key:", "kg/m2"]],
}


@pytest.mark.parametrize("footer", FOOTERS)
def test_summaries_and_notes_are_no_subjects(file, footer):
    table = read(file(NAMES, *ROWS, *FOOTERS[footer]))
    assert (cells(table, "id"), table.questions) == (IDS, ())


@pytest.mark.parametrize("spaced", [False, True])
def test_last_subjects_who_happen_to_equal_the_means_are_kept(file, spaced):
    rows = [[n, 0, 0, 0, int(n < 3)] for n in range(20)]
    table = read(file(NAMES, *(line for row in rows for line in [row, []][: 1 + spaced])))
    assert (table.row_count, table.questions) == (20, ())


def test_counts_of_each_answer_below_the_data_are_asked_about(file):
    path = file(NAMES, *ROWS, [], ["Yes", "", 23, "", 10], ["No", "", 7, "", 20])
    assert cells(read(path, **answered(read(path), "If it is not")), "id") == IDS


def test_a_summary_may_be_named_in_any_column(file):
    rows = [NAMES, *ROWS, *FOOTERS["four statistics"]]
    assert cells(read(file(*(row[::-1] for row in rows))), "id") == IDS


def test_a_subject_who_was_added_below_the_totals_is_kept(file):
    table = read(file(NAMES, *ROWS, summary("Total", sum), ["Ann", 17.5, 1, 27.0, 0]))
    assert cells(table, "id") == [*IDS, "Ann"]


def test_subtotals_between_the_subjects(file):
    first, second = ROWS[:15], ROWS[15:]
    rows = [summary("Total", sum), *first, summary("Subtotal", sum, first), *second * 3]
    assert cells(read(file(NAMES, *rows)), "id") == IDS + IDS[15:] * 2


@pytest.mark.parametrize("count", [1, 12, 29])
def test_children_whose_operation_was_total_are_subjects(file, count):
    operations = ["none"] * (30 - count) + ["total"] * count
    rows = ([operation, *row[1:]] for operation, row in zip(operations, ROWS, strict=True))
    table = read(file(["operation", *NAMES[1:]], *rows))
    assert (cells(table, "operation"), table.questions) == (operations, ())


def test_a_word_that_is_one_child_s_answer_is_the_others_too(file):
    rows = [["Y", *row[1:]] for row in ROWS]
    rows[3][0], rows[-1] = "N", ["N", 999, "", "", 1]
    table = read(file(["snores", *NAMES[1:]], *rows))
    assert (table.row_count, table.questions) == (30, ())


def test_a_last_row_that_may_be_either_is_asked_about(file):
    path = file(NAMES, *ROWS, ["Max", 17.5, 1, 27.0, 0])
    assert read(path, **answered(read(path), "If it is a")).row_count == 31
    skipped = read(path, **answered(read(path), "If it is not"))
    assert (skipped.row_count, skipped.questions) == (30, ())


@pytest.mark.parametrize("first", [["<12", "<1", "<20"], ["not weighed", "asleep", "too young"]])
def test_a_first_subject_with_words_among_numbers_gives_no_labels(file, first):
    rows = [[*row[:4], ["no", "yes"][row[4]]] for row in ROWS]
    table = read(file(NAMES, ["S99", *first, "yes"], *rows))
    assert (cells(table, "id"), table.questions) == (["S99", *IDS], ())


def test_rows_of_labels_and_units(file):
    table = read(
        file(NAMES, ["Child", "Body mass", "Snores", "Neck", "OSA"], [], ["", "kg"], *ROWS)
    )
    assert cells(table, "id") == IDS
    assert table.columns["bmi"].declared.label == "Body mass"


def test_labels_do_not_replace_names_of_which_one_repeats(file):
    names, labels = ["id", "q", "q", "neck", "osa"], ["Child", "Mass", "Snores", "Neck", "OSA"]
    assert list(read(file(names, labels, *ROWS)).columns) == ["id", "q", "q (2)", "neck", "osa"]


def test_labels_with_a_number_among_them_are_asked_about(file):
    path = file(NAMES, ["Child", "Body mass", "Snores", "Neck", "1"], *ROWS)
    assert read(path, **answered(read(path), "If it is a")).row_count == 31
    assert cells(read(path, **answered(read(path), "If it holds")), "id") == IDS


GROUPED = ["id", "PSQ Q1", "PSQ Q2", "ESS Q1", "ESS Q2", "osa"]
HEADERS = {
    "merged": (["id", "PSQ", "", "ESS", "", "osa"], ["", "Q1", "Q2", "Q1", "Q2", ""]),
    "names below": (["", "PSQ", "", "ESS", "", "Result"], ["id", "Q1", "Q2", "Q1", "Q2", "osa"]),
    "repeated": (["id", "PSQ", "PSQ", "ESS", "ESS", "osa"], ["", "Q1", "Q2", "Q1", "Q2", ""]),
}
ITEMS = [[f"S{n}", n % 2, n % 3, n % 4, n % 5, n % 7 % 2] for n in range(30)]


@pytest.mark.parametrize("stated", [{}, {"header_row": 3}, {"header_rows": 2}])
@pytest.mark.parametrize("header", HEADERS)
def test_two_header_rows_under_a_title(file, header, stated):
    table = read(file(["Sleep clinic"], [], *HEADERS[header], *ITEMS), **stated)
    assert list(table.columns) == GROUPED
    assert cells(table, "ESS Q1") == [str(row[3]) for row in ITEMS]


def test_items_that_are_only_numbered_take_their_heading(file):
    table = read(file(["id", "PSQ", "", "", "", "osa"], ["", 1, 2, 3, 4, ""], *ITEMS))
    assert list(table.columns) == ["id", "PSQ 1", "PSQ 2", "PSQ 3", "PSQ 4", "osa"]
    assert table.row_count == 30


def test_a_unit_beside_the_items_is_a_label_and_no_name(file):
    upper, lower = HEADERS["merged"]
    table = read(file(upper, [*lower[:-1], "per hour"], *ITEMS))
    assert (list(table.columns), table.columns["osa"].declared.label) == (GROUPED, "per hour")


def test_boxes_that_are_headed_by_their_own_answer(file):
    header = [["id", "age", "Symptoms", ""], ["", "Open response", "Cough", "Wheeze"]]
    table = read(file(*header, *([n, 5, "Cough", "Wheeze" * (n % 2)] for n in range(20))))
    assert (list(table.columns), table.row_count) == (["id", "age", "Cough", "Wheeze"], 20)


@pytest.mark.parametrize(
    "rows",
    [
        [["Max", 26, 3, 34, 1]],
        [["Ann", 15, 1, 25, 1], ["Bob", 15, 0, 25, 0], ["Total", 30, 1, 50, 1]],
        [["Ann", "thin", "often", "slim", "no"], ["Bob", 15, 0, 25, 0]],
        [["Ann", 15, 1, 25, 1], ["Bob Li"]],
    ],
)
def test_none_of_a_few_new_subjects_is_lost(file, rows):
    for data in file(NAMES, *ROWS, *FOOTERS["four statistics"]), pd.DataFrame(ROWS, columns=NAMES):
        new = read_like(read(data), file(NAMES, *rows, name="b.csv"))
        assert (cells(new, "id"), new.questions) == ([row[0] for row in rows], ())


def test_many_new_subjects_may_have_labels_that_the_study_lacked(file):
    new = file(NAMES, ["Child", "Body mass", "Snores", "Neck", "OSA"], *ROWS, name="b.csv")
    assert cells(read_like(read(file(NAMES, *ROWS)), new), "id") == IDS


def test_one_stated_header_row_is_taken_alone(file):
    table = read(file(*HEADERS["names below"], *ITEMS), header_row=2, header_rows=1)
    assert list(table.columns) == ["id", "Q1", "Q2", "Q1 (2)", "Q2 (2)", "osa"]


def test_cells_merged_down_fill_their_rows_and_no_others(tmp_path):
    wards = ["east", "", "", "", "west", ""]
    rows = [["ward", *NAMES], *([ward, *row] for ward, row in zip(wards, ROWS, strict=False))]
    path = write_xlsx(tmp_path / "a.xlsx", rows, merged=[(1, 0, 3, 0), (5, 0, 7, 0)])
    assert cells(read(path), "ward") == ["east"] * 3 + [""] + ["west"] * 2


def test_a_coloured_empty_cell_does_not_count_towards_the_limits(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for i, row in enumerate([NAMES, *ROWS]):
            sheet.write_row(i, 0, row)
        sheet.write_blank("XFD1048576", None, book.add_format({"bg_color": "yellow"}))
    assert cells(read(tmp_path / "a.xlsx"), "id") == IDS


@pytest.mark.parametrize(
    ("column", "typed"),
    [
        (["0", datetime.date(2024, 3, 4), "5+"], {"2024-03-04": "3-4"}),
        (["<5", "9-May", "Oct-15"], {"9-May": "5-9", "Oct-15": "10-15"}),
        (["2-Jan", "4-Mar"], {"2-Jan": "1-2", "4-Mar": "3-4"}),
        ([*range(14, 28), datetime.date(2024, 5, 17)], {"2024-05-17": "17.5"}),
        ([datetime.date(2024, 3, 4), datetime.date(2024, 9, 16), "unknown"], None),
    ],
)
def test_dates_that_were_typed_as_ranges_or_numbers_are_asked_about(tmp_path, column, typed):
    rows = ([*row, cell] for row, cell in zip(ROWS, column * 15, strict=False))
    path = write_xlsx(tmp_path / "a.xlsx", [[*NAMES, "nights"], *rows])
    if typed:
        answer = answered(read(path), "If these")
        assert answer == {"corrections": {"nights": typed}}
        study = read(path, **answer)
        for table in (study, read_like(study, path)):
            assert set(typed.values()) <= set(cells(table, "nights"))
            assert not table.questions
    assert not read(path, drop=["nights"] if typed else []).questions


def test_a_correction_blanks_or_replaces_stored_numbers():
    frame = pd.DataFrame({"Height": [1.35, 999, 120]}, dtype="float32")
    table = read(frame, corrections={"height": {"1.35": 135, "999": ""}})
    assert cells(table, "Height") == ["135", "", "120"]
    with pytest.raises(InputError, match='Did you mean "Height"'):
        read(frame, corrections={"hieght": {}})


@pytest.mark.parametrize("header", [*HEADERS, "clean"])
def test_one_new_subject_under_the_study_s_header_or_a_clean_one(file, header):
    study = read(file(["Sleep clinic"], *HEADERS.get(header, HEADERS["merged"]), *ITEMS))
    above = [["New patients", "", "May"], *HEADERS[header]] if header in HEADERS else [GROUPED]
    new = read_like(
        study, file(*above, ["Max", "no", "often", "rarely", "never", ""], name="b.csv")
    )
    assert [cells(new, name) for name in GROUPED[:3]] == [["Max"], ["no"], ["often"]]


def test_new_subjects_follow_a_header_that_had_to_be_stated(file):
    above = [["Site", "Leeds", "Year", "May", "Draft"], NAMES, ["Child", "Mass", "0-3", "cm", "1"]]
    study = read(file(*above, *ROWS), header_row=2, header_rows=2)
    for top in (above, [NAMES]):
        assert cells(read_like(study, file(*top, ROWS[0], name="b.csv")), "id") == ["S0"]


def test_one_new_subject_takes_the_study_s_decimal_mark_unless_it_shows_its_own(tmp_path):
    (tmp_path / "a.csv").write_text("bmi;steps\n17,5;950\n18,5;1.200")
    study = read(tmp_path / "a.csv")
    for row, steps in (("17;1.234", 1234), ("17.5;1.234", 1.234)):
        (tmp_path / "b.csv").write_text(f"bmi;steps\n{row}")
        assert read_like(study, tmp_path / "b.csv").columns["steps"].numbers.tolist() == [steps]


def test_a_stated_header_row_that_is_empty_is_refused(file):
    with pytest.raises(InputError, match=r"Row 2 of a\.csv holds no column names"):
        read(file(["Title"], [], NAMES, *ROWS), header_row=2)


def random_table(random):
    """Names and rows of a few kinds of column, with blanks and stray words."""
    kinds = {
        "id": lambda n: f"P{n:03}",
        "operation": lambda _: random.choice(["none", "partial", "total"]),
        "town": lambda _: random.choice(["Köln", "Besançon", "Ávila, old town", "Leeds"]),
        "snores": lambda _: random.choice(["yes", "no"]),
        "item": lambda _: random.randint(0, 3),
        "score": lambda _: random.randint(0, 24),
        "weight": lambda _: random.randint(120, 600) / 10,
        "crp": lambda _: random.choice(["<1", *range(1, 9)]),
    }
    names = [*random.sample(list(kinds), random.randint(2, 8)), "age", "osa"]
    rows = [
        [
            *("" if random.random() < 0.04 else kinds[name](n) for name in names[:-2]),
            random.randint(2, 17),
            random.randint(0, 1),
        ]
        for n in range(random.randint(15, 50))
    ]
    return names, rows


def dressed(random, names, rows):
    """The table as a clinic might lay it out."""
    width = len(names)
    header = random.choice(
        [
            [names],
            [names, [f"About {name}" for name in names]],
            [["Child", "", "Visit", *[""] * (width - 3)], names],
            [[*names[:-2], "Visit", ""], [*[""] * (width - 2), *names[-2:]]],
        ]
    )
    titles = random.choice([[], [["Sleep clinic"]], [["Sleep clinic"], ["Site:", "Leeds"], []]])
    body = list(rows)
    for _ in range(random.choice([0, 0, 2])):
        body.insert(random.randint(1, len(body)), random.choice([[], header[-1]]))
    statistics_of = {"Total": sum, "Mean": statistics.mean, "SD": statistics.stdev, "Max": max}
    footer = [[]] * random.randint(0, 1)
    for label in random.sample(list(statistics_of), random.choice([0, 0, 1, 3])):
        numbers = (
            [c for c in cells if not isinstance(c, str)] for cells in zip(*rows, strict=True)
        )
        footer.append(
            [label, *[round(statistics_of[label](n), 1) if n else "" for n in numbers][1:]]
        )
    footer += random.choice([[], [["Exported on 3 May"]], [[], ["Confidential"]]])
    return [[*row, *[""] * (width - len(row))] for row in (*titles, *header, *body, *footer)]


@pytest.mark.parametrize("seed", range(6))
def test_known_tables_in_random_styles_are_read_back_or_asked_about(seed, tmp_path):
    random, asked = Random(seed), 0
    for _ in range(40):
        names, rows = random_table(random)
        grid, path = dressed(random, names, rows), tmp_path / "a.csv"
        if random.random() < 0.2:
            path = write_xlsx(tmp_path / "a.xlsx", grid)
        else:
            encoding = random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
            style = {
                "delimiter": random.choice(",;\t|"),
                "lineterminator": random.choice(["\n", "\r\n"]),
            }
            with path.open("w", encoding=encoding, newline="") as text:
                csv.writer(text, **style).writerows(grid)
        table = read(path)
        if table.questions:
            asked += 1
            continue
        assert list(table.columns) == names, grid
        for name, column in zip(names, zip(*rows, strict=True), strict=True):
            shown = [text.removesuffix(".0") for text in cells(table, name)]
            assert shown == [str(cell).removesuffix(".0") for cell in column], grid
    assert asked <= 2
