"""The stand-in's report has every exhibit of the paper."""

import pytest

import osa_bridge
from osa_bridge.cohort import load_cleaned
from osa_bridge.paper import checks

METHODS = ["rf", "dbscan", "ccc", "spectral", "cknn", "density", "network", "mapper", "svd", "emd"]
EXHIBITS = {f"Table {n}" for n in range(1, 15)} | {f"Figure {n}" for n in range(2, 12)}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("stand-in")
    return osa_bridge.replicate(out=out, engine="native", methods=METHODS, splits=1, jobs=1)


def test_every_exhibit_of_the_paper_has_its_files(run):
    for exhibit in EXHIBITS:
        kind, number = exhibit.lower().split()
        for suffix in ["csv"] if kind == "table" else ["png", "pdf"]:
            assert list(run.folder.glob(f"{kind}s/{kind}_{number:0>2}*.{suffix}")), exhibit


def test_the_stand_in_passes_the_checks_of_the_papers_cohort(run):
    found = list(checks.cohort_checks(load_cleaned(run.folder)))
    assert len(found) == 13
    assert [check.computed for check in found] == [check.printed for check in found]
