"""The Python examples of the manual and the commands of its tutorial are run, page by page."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clinic import DESCRIBING, cli, clinic

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def page_with_examples(page):
    code = "\n".join(blocks(page, "python"))
    needs_r = re.search(r"osa_bridge\.r\b|osa_bridge import .*\br\b|compare|parity", code)
    return pytest.param(code, id=page.name, marks=[pytest.mark.r] if needs_r else [])


@pytest.mark.parametrize("code", [page_with_examples(p) for p in PAGES if blocks(p, "python")])
def test_the_python_examples_run(code, tmp_path):
    (tmp_path / "example.py").write_text(code, encoding="utf-8")
    ran = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr


def test_the_tutorial_goes_from_a_file_to_a_report_to_a_prediction(tmp_path):
    script = "".join(blocks(ROOT / "docs" / "your-cohort.md", "sh")).replace("\\\n", "")
    for line in script.splitlines():
        program, *arguments = shlex.split(line)
        assert program == "osa-bridge"
        ran = cli(*arguments, cwd=tmp_path)
        assert ran.returncode == 0, ran.stderr
    assert (tmp_path / "results" / "clinic" / "report.html").exists()
    assert (tmp_path / "results" / "site_b-validation" / "report.html").exists()
    assert "not a diagnosis" in (tmp_path / "risks.csv").read_text()


def test_a_new_method_takes_one_estimator_one_row_and_one_test(tmp_path):
    guide = ROOT / "docs" / "architecture.md"
    package = shutil.copytree(ROOT / "osa_bridge", tmp_path / "osa_bridge")
    (estimator, its_test), (row,) = blocks(guide, "python"), blocks(guide, "diff")
    (package / "native" / "centroid.py").write_text(estimator)
    defined = {}
    exec(estimator + its_test, defined)
    defined["test_the_boundary_lies_midway"]()
    registry = package / "modelling" / "registry.py"
    added = "".join(line[1:] for line in row.splitlines(keepends=True) if line.startswith("+"))
    registry.write_text(registry.read_text().replace("METHODS = {\n", f"METHODS = {{\n{added}"))

    clinic().dropna().to_csv(tmp_path / "clinic.csv", index=False)
    ran = cli(
        "run",
        "clinic.csv",
        *DESCRIBING,
        "--methods",
        "centroid",
        "--engine",
        "native",
        cwd=tmp_path,
    )
    assert ran.returncode == 0, ran.stderr
    assert "Nearest centroid" in (tmp_path / "results" / "clinic" / "report.html").read_text(
        "utf-8"
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_the_readme_lists_the_page(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert page.parent == ROOT or f"docs/{page.name}" in PAGES[0].read_text("utf-8")
