"""The manual's examples run, its tutorials print what they show, and its links lead somewhere."""

import html
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clinic import COMMAND, DESCRIBING, cli, clinic

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
TUTORIALS = [DOCS / name for name in ("replicating.md", "your-cohort.md", "your-port.md")]
API = runpy.run_path(str(DOCS / "make_api.py"))
FENCED = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PROGRAMS = {
    "osa-bridge": COMMAND,
    "pytest": [sys.executable, "-m", "pytest", "-p", "osa_bridge.parity.plugin"],
}


def blocks(page, language):
    return [text for kind, text in FENCED.findall(page.read_text("utf-8")) if kind == language]


def marked(page):
    code = "".join(blocks(page, "python"))
    needs_r = re.search(r"osa_bridge\.(r|parity)\b|osa_bridge import .*\br\b", code)
    return pytest.param(page, id=page.name, marks=[pytest.mark.r] if needs_r else [])


def printed(command, folder):
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": path, "PYTHONUTF8": "1"}
    ran = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")
    status = 1 if "different. Report:" in ran.stdout else 0
    assert ran.returncode == status, ran.stdout + ran.stderr
    return ran.stdout


def assert_shown(shown, actual):
    """Spacing may differ, and "..." stands for whatever is left out."""
    rest = " ".join(actual.split())
    for passage in shown.split("..."):
        _, found, rest = f" {rest}".partition(" ".join(["", *passage.split()]) or " ")
        assert found, f"The manual shows:\n{passage}\nBut the real thing is:\n{actual}"


@pytest.mark.parametrize("page", [marked(page) for page in TUTORIALS])
def test_a_tutorial_gives_what_it_shows(page, tmp_path):
    source = page.read_text("utf-8")
    for language, text in FENCED.findall(source):
        if named := re.match(r"# (\w+\.\w+)\n", text):
            (tmp_path / named[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            output = printed([sys.executable, "-c", text], tmp_path)
        elif language == "sh":
            for program, *arguments in map(shlex.split, text.replace("\\\n", "").splitlines()):
                output = printed([*PROGRAMS[program], *arguments], tmp_path)
        else:
            assert_shown(text, output)
    for file, table in re.findall(r"<!-- from (\S+) -->\n((?:\|.*\n)+)", source):
        words = html.unescape(re.sub(r"<[^>]*>", " ", (tmp_path / file).read_text("utf-8")))
        rows = table.replace("|", " ").splitlines()[2:]
        assert_shown("...".join(rows), words)


@pytest.mark.parametrize(
    "page", [marked(page) for page in PAGES if page not in TUTORIALS and blocks(page, "python")]
)
def test_the_python_examples_run(page, tmp_path):
    printed([sys.executable, "-c", "\n".join(blocks(page, "python"))], tmp_path)


def test_the_api_reference_is_current():
    assert API["PAGE"].read_text("utf-8") == API["page"](), "Run: python docs/make_api.py"


@pytest.mark.parametrize("module", API["NAMES"])
def test_the_api_reference_explains_every_parameter(module):
    for name, thing in API["documented"](module).items():
        opening, sections = API["sections"](thing)
        explained = set(re.findall(r"\w+", sections.get("Parameters", "")))
        assert opening, name
        assert {each.name for each in API["parameters"](thing)} <= explained, name


def test_a_new_method_takes_one_estimator_one_row_and_one_test(tmp_path):
    guide = DOCS / "architecture.md"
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


def anchors(page):
    found = []
    for heading in re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text("utf-8")), re.MULTILINE):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        found.append(f"{anchor}-1" if anchor in found else anchor)
    return found


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings_and_the_readme_lists_the_page(page):
    text = FENCED.sub("", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
    assert page.parent == ROOT or f"docs/{page.name}" in PAGES[0].read_text("utf-8")


def test_the_pages_that_the_code_names_exist():
    sources = [*ROOT.glob("osa_bridge/**/*.py"), *ROOT.glob("tests/**/*.py")]
    named = {n for s in sources for n in re.findall(r"docs/([\w-]+\.md)", s.read_text("utf-8"))}
    assert named <= {page.name for page in PAGES}
