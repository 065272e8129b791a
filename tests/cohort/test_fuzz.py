"""Whatever a file holds, it is either read or refused with an InputError."""

import datetime
from contextlib import suppress

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from osa_bridge.cohort import draft_study, fingerprint, load_cohort, read_new_subjects
from osa_bridge.cohort.studyfile import Cleaning, ColumnSpec, Derived, Study
from osa_bridge.errors import InputError
from tests.cohort.samples import children, load, saved

MANY = settings(max_examples=60)
FRAME = children(item=[0, 1, 2, 3, 9], bed=["21:30", "9 pm"])
TRICKY = ["", "?", "-", "1,234", "1,5", "1.5", "1e999", "9", "-9", "01", "<5", "5-9", "3+", "12 kg"]
WORDS = ["yes", "No.", "never", "often", "unknown", "2021-03-04", "21:30", "Total", "*", ">=5"]
texts = st.sampled_from(TRICKY + WORDS) | st.text(max_size=5)
numbers = st.integers(-9, 99) | st.floats() | st.integers(-(2**63), 2**63 - 1)
cells = texts | numbers | st.sampled_from([None, True, datetime.date(2021, 3, 4)])
columns = st.one_of(st.lists(kind, min_size=1, max_size=13) for kind in (texts, numbers, cells))
names = st.sampled_from([*FRAME, "age", "race", "record_id", "redcap_repeat_instrument"]) | texts

scalars = st.sampled_from([*FRAME, "ignore", "predictor", "ordinal", "binary", "continuous", ","])
scalars |= texts | st.integers(-1, 9) | st.floats() | st.booleans()
values = scalars | st.lists(scalars, max_size=3) | st.just([0, 3]) | st.just(["bed", "bed"])


def tables(section):
    return st.dictionaries(st.sampled_from(list(section.model_fields)), values, max_size=2)


studies = st.one_of(
    tables(Study),
    st.fixed_dictionaries({"cleaning": tables(Cleaning)}),
    st.fixed_dictionaries({"subsets": st.dictionaries(texts, values, max_size=2)}),
    st.fixed_dictionaries({"derived": st.dictionaries(names, tables(Derived), max_size=1)}),
    st.fixed_dictionaries({"columns": st.dictionaries(names, tables(ColumnSpec), max_size=1)}),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def test_any_study_file(folder):
    loaded = []

    @settings(max_examples=200)
    @given(studies)
    def check(fields):
        with suppress(InputError):
            cohort = load(FRAME, study=saved(folder / "study.toml", tomlkit.dumps(fields))).cohort
            assert cohort.scores().nunique().min() >= 2
            loaded.append(fields)

    check()
    assert len(loaded) >= 10


def test_any_column_is_read_alike_with_its_draft_and_as_new_subjects(folder):
    compared = []

    @MANY
    @given(names, columns)
    def check(name, column):
        frame = children(**{name: column})
        try:
            cleaned = load(frame)
        except InputError:
            return
        draft = saved(folder / "study.toml", draft_study(frame, outcome="osa", positive="yes"))
        assert fingerprint(load_cohort(frame, study=draft)) == fingerprint(cleaned)
        answers = read_new_subjects(frame, cleaned.cohort.codebook).answers
        assert answers.loc[cleaned.labelled.answers.index].equals(cleaned.labelled.answers)
        compared.append(name in cleaned.cohort.answers)

    check()
    assert sum(compared) >= 10


@MANY
@given(columns, texts)
def test_any_outcome(column, positive):
    with suppress(InputError):
        assert set(load(children(osa=column), positive=positive).cohort.outcome) == {0, 1}


@MANY
@given(st.lists(texts | st.sampled_from([*',,;\t"\n\n\r', "a,b,c\n"])).map("".join))
def test_any_text_file(folder, text):
    with suppress(InputError):
        assert "format = 1" in draft_study(saved(folder / "a.csv", text))
