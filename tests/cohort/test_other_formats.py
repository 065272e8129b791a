import gzip
import subprocess
import zipfile

import pandas as pd
import pyarrow as pa
import pyreadr
import pyreadstat
import pytest

from osa_bridge.cohort import fingerprint, load_cohort
from osa_bridge.cohort.readers import limits
from osa_bridge.errors import InputError
from osa_bridge.r.installation import installation
from tests.cohort.samples import children, load, logged, saved, variable
from tests.cohort.tables import cells, read, read_like

FRAME = children(item=[0, 1, 2, None, 3, 1, 9], id=[12_345_678_901 + 7.0 * n for n in range(60)])
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False, float_format="%.15g"),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": pd.DataFrame.to_parquet,
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
    "rds": lambda frame, path: pyreadr.write_rds(path, frame.astype({"osa": object})),
    "RData": lambda frame, path: pyreadr.write_rdata(path, frame, compress="gzip"),
}


@pytest.fixture(params=WRITERS)
def file(request, tmp_path):
    path = tmp_path / f"a.{request.param}"
    WRITERS[request.param](FRAME, str(path))
    return path


def test_every_format_gives_the_same_cohort(file):
    assert fingerprint(load(file)) == fingerprint(load(FRAME))


def test_a_corrupt_file_is_refused(file):
    file.write_bytes(bytes(range(256)) * 3)
    with pytest.raises(InputError, match=r"cannot be read as|is not text"):
        load(file)


@pytest.mark.parametrize("suffix", [suffix for suffix in WRITERS if suffix != "csv"])
def test_a_file_cut_short_is_refused(suffix, tmp_path):
    path = tmp_path / f"a.{suffix}"
    WRITERS[suffix](FRAME, str(path))
    path.write_bytes(path.read_bytes()[:-333])
    with pytest.raises(InputError, match=r"cannot be read as|cut short"):
        load(path)


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MAX_ROWS", 59, "59 rows"), ("MAX_COLUMNS", 5, "5 columns"), ("MAX_BYTES", 999, "1 GB")],
)
def test_every_format_keeps_the_limits(file, limit, value, cause, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"over the limit of {cause}"):
        load(file)


def test_the_limits_at_their_true_size(tmp_path):
    with pytest.raises(InputError, match="200,000 rows"):
        load(saved(tmp_path / "long.csv", "a,osa\n" + "1,0\n" * 200_001))
    with pytest.raises(InputError, match="5,000 columns"):
        load(saved(tmp_path / "wide.csv", "a," * 5_000 + "osa\n"))


def test_a_small_file_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10**5)
    (tmp_path / "a.rds").write_bytes(gzip.compress(bytes(10**6)))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(10**6))
    for name in ("a.rds", "a.xlsx"):
        with pytest.raises(InputError, match="1 GB unpacked"):
            load(tmp_path / name)


def test_a_stray_cell_in_a_far_corner_is_refused_before_the_sheet_is_laid_out(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx", engine="xlsxwriter") as book:
        FRAME.to_excel(book, sheet_name="data")
        book.sheets["data"].write("XFD1000000", "x")
    with pytest.raises(InputError, match="cells"):
        load(tmp_path / "a.xlsx")


def test_paths_that_hold_no_data(tmp_path):
    causes = {
        tmp_path: "is a folder",
        tmp_path / "absent.csv": "does not exist",
        saved(tmp_path / "empty.csv", ""): "is empty",
        saved(tmp_path / "a.pdf", "%PDF"): "of a type that cannot be read",
    }
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            load(path)


def test_a_workbook_with_a_title_and_several_sheets(tmp_path):
    path = tmp_path / "a.xlsx"
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        FRAME.head(3).to_excel(book, sheet_name="pilot", index=False)
        FRAME.to_excel(book, sheet_name="main", index=False, startrow=3, startcol=1)
        book.sheets["main"].write("A1", "Sleep clinic")
    with pytest.raises(InputError, match=r"2 sheets \(pilot, main\)"):
        load(path)
    with pytest.raises(InputError, match='Did you mean "main"'):
        load(path, sheet="mian")
    assert fingerprint(load(path, sheet="main")) == fingerprint(load(FRAME))


def test_spss_keeps_labels_order_and_declared_codes(tmp_path):
    pyreadstat.write_sav(
        children(bite=[1, 2, 3, 4, 2], pulse=[60, 70, 80, 505, 75, 65, 61]),
        tmp_path / "a.sav",
        column_labels={"bite": "Depth of bite"},
        variable_value_labels={"bite": {1: "open", 2: "even", 3: "deep", 4: "not examined"}},
        variable_measure={"bite": "ordinal"},
        missing_ranges={"bite": [4], "pulse": [{"lo": 500, "hi": 600}]},
    )
    cleaned = load(tmp_path / "a.sav")
    bite = variable(cleaned, "bite")
    assert (bite.label, bite.kind) == ("Depth of bite", "ordinal")
    assert bite.levels == ("open", "even", "deep")
    assert cleaned.cohort.answers["pulse"].max() == 80
    assert logged(cleaned.log, "missing code").keys() == {"bite", "pulse"}


def test_labels_that_are_numbers_are_not_taken_for_codes(tmp_path):
    labels = {"calm": {1: "very", 2: "4", 3: "3", 4: "2", 5: "not at all"}}
    frame = children(calm=[1, 2, 3, 4, 5])
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_value_labels=labels)
    cleaned = load(tmp_path / "a.dta")
    assert variable(cleaned, "calm").kind == "ordinal"
    assert cleaned.cohort.answers["calm"].head().tolist() == ["very", "4", "3", "2", "not at all"]
    assert cleaned.cohort.scores()["calm"].head().tolist() == [0, 1, 2, 3, 4]


@pytest.mark.r
def test_r_files_keep_factors_and_labels_and_name_their_frames(tmp_path):
    script = """
    d <- data.frame(osa = rep(c(TRUE, FALSE), 30), seen = as.Date("2020-01-01") + 1:60 %% 9)
    d$bite <- ordered(rep(c("open", "even", "deep"), 20), c("open", "even", "deep"))
    pulse <- rep(c(60L, NA, 80L, 505L, 70L), 12)
    d$pulse <- structure(pulse, label = "Pulse", na_range = c(500, 600))
    study <- list(visits = d, pilot = head(d))
    save(study, file = "a.rda", compress = "xz")
    """
    in_r(script, tmp_path)
    with pytest.raises(InputError, match=r"study\$pilot.*--sheet 'study\$visits'"):
        load(tmp_path / "a.rda")
    cleaned = load_cohort(tmp_path / "a.rda", outcome="osa", positive="TRUE", sheet="study$visits")
    assert variable(cleaned, "bite").levels == ("open", "even", "deep")
    assert variable(cleaned, "pulse").label == "Pulse"
    assert cleaned.cohort.answers["pulse"].head().fillna(0).tolist() == [60, 0, 80, 0, 70]
    assert logged(cleaned.log, "dropped") == {"seen": "dates or times"}


def in_r(script, folder):
    subprocess.run([installation().rscript, "-e", script], cwd=folder, check=True)


def test_two_codes_with_one_label_stay_two_answers(tmp_path):
    labels = {"size": {1: "small", 2: "between", 3: "medium", 4: "between", 5: "large"}}
    frame = children(size=[1, 2, 3, 4, 5])
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_value_labels=labels)
    levels = variable(load(tmp_path / "a.dta"), "size").levels
    assert levels == ("small", "between [2]", "medium", "between [4]", "large")


@pytest.mark.parametrize(
    ("suffix", "encoding", "word", "stated"),
    [
        ("xpt", "cp1252", "léger", False),
        ("xpt", "utf-8", "léger", False),
        ("xpt", "cp1251", "да", True),
        ("dta", "utf-8", "“sí”", True),
        ("sav", "cp1251", "да", True),
    ],
)
def test_labels_and_words_in_an_encoding_that_the_file_does_not_name(
    suffix, encoding, word, stated, tmp_path
):
    path, raw = tmp_path / f"a.{suffix}", word.encode(encoding)
    held = "Z" * len(raw)
    version = {"version": 13} if suffix == "dta" else {}
    WRITERS[suffix](pd.DataFrame({"word": [held]}), str(path), column_labels=[held], **version)
    path.write_bytes(path.read_bytes().replace(held.encode(), raw))
    table = read(path, encoding=encoding if stated else None)
    for found in (table, read_like(table, path)):
        assert (found.columns["word"].declared.label, cells(found, "word")) == (word, [word])


@pytest.mark.r
def test_what_r_saves_in_its_own_ways(tmp_path):
    script = """
    bits <- as.raw(c(4, rep(0, 7), rep(255, 8), rep(0, 7), 128))
    d <- data.frame(seen = as.Date("2024-02-28") + c(0, 1, NA))
    d$count <- structure(readBin(bits, "double", 3, endian = "little"), class = "integer64")
    d$grade <- c(rawToChar(as.raw(c(0x6c, 0xe9, 0x67, 0x65, 0x72))), "none", NA)
    saveRDS(d, "old.rds", version = 2, compress = FALSE)
    fit <- lm(dist ~ speed, cars)
    save(fit, cars, file = "lm.rda")
    fit <- glm(am ~ wt, binomial, mtcars)
    save(fit, cars, file = "glm.rda")
    """
    in_r(script, tmp_path)
    with pa.output_stream(tmp_path / "zstd.rds", compression="zstd") as packed:
        packed.write((tmp_path / "old.rds").read_bytes())
    for name in ("old.rds", "zstd.rds"):
        table = read(tmp_path / name)
        assert cells(table, "count") == ["4", "-1", ""]
        assert cells(table, "seen") == ["2024-02-28", "2024-02-29", ""]
        assert cells(table, "grade") == ["léger", "none", ""]
    assert cells(read(tmp_path / "old.rds", encoding="cp1251"), "grade")[0] == "lйger"
    assert read(tmp_path / "lm.rda").row_count == 50
    with pytest.raises(InputError, match=r"fitted model.*saveRDS"):
        read(tmp_path / "glm.rda")


@pytest.mark.r
def test_a_sas_data_set(tmp_path):
    script = """
    if (requireNamespace("haven", quietly = TRUE)) {
      suppressWarnings(haven::write_sas(data.frame(age = c(4.5, NA, 7)), "a.sas7bdat"))
    }
    """
    in_r(script, tmp_path)
    if not (tmp_path / "a.sas7bdat").exists():
        pytest.skip("Only R's haven can write the format.")
    assert cells(read(tmp_path / "a.sas7bdat"), "age") == ["4.5", "", "7"]
