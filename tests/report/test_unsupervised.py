import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure as Canvas

import osa_bridge
from osa_bridge.cohort import load_cleaned
from osa_bridge.report.blocks import Exhibit, Figure, Note, Table
from osa_bridge.study.reporting import sections

METHODS = ("emd", "network", "mapper", "svd", "dbscan", "ccc", "spectral", "cknn", "density")


def blocks_of(run):
    parts = [part for part in sections(run) if re.search("xploring|lustering", part.title)]
    return [block for part in parts for block in part.blocks]


def find(blocks, kind, number):
    return next(b for b in blocks if isinstance(b, kind) and b.number == number)


@pytest.fixture(scope="module")
def replication(tmp_path_factory):
    out = tmp_path_factory.mktemp("replication")
    return osa_bridge.replicate(out=out, engine="native", methods=METHODS, jobs=1)


@pytest.fixture(scope="module")
def blocks(replication):
    return blocks_of(replication)


def test_every_exhibit_carries_the_papers_number(blocks):
    numbered = sorted((b.kind, b.number) for b in blocks if isinstance(b, Exhibit) and b.number)
    figures, tables = (2, 3, 4, 5, 6, 9, 10, 11), (4, 6, 8, 9, 10, 11, 12, 13, 14)
    assert numbered == [("Figure", n) for n in figures] + [("Table", n) for n in tables]


def test_table_9_stands_beside_the_printed_values(blocks):
    frame = find(blocks, Table, 9).frame
    assert len(frame) == 16
    assert frame["Paper's variant"].round(4).tolist() == frame["Printed"].tolist()


def test_a_cell_holds_our_score_its_mark_and_the_papers(replication, blocks):
    fit = "subset == 'survey' and method == 'cknn' and variant == 'manhattan'"
    f1 = replication.metrics.query(f"{fit} and metric == 'f1'")["value"].item()
    assert not replication.table("clusterings").query(fit)["informative"].item()
    table = find(blocks, Table, 12)
    assert (
        table.frame.set_index("Distance").loc["Manhattan", "CkNN"] == f"{f1:.5f}† (paper 0.76259)"
    )
    assert "0.75986" in table.caption
    assert "best case" in table.caption


def test_network_counts_are_whole_numbers_beside_the_papers(blocks):
    table = next(b for b in blocks if getattr(b, "slug", "") == "network counts")
    cases = table.frame.query("Group == 'Cases' and Threshold == 0.6")
    assert re.fullmatch(r"\d+ \(paper 6\)", cases["Cliques"].item())


def test_mapper_describes_only_nodes_of_five_or_more(replication, blocks):
    hovers = find(blocks, Figure, 5).draw(Canvas())
    sizes = [int(hover.text.split()[1]) for hover in hovers]
    assert sorted(sizes) == sorted(replication.table("mapper_nodes")["subjects"])
    assert min(sizes) < 5
    assert [" SD" in hover.text for hover in hovers] == [size >= 5 for size in sizes]


def test_the_overlap_of_pure_nodes_is_counted_from_their_members(replication, blocks):
    outcome = load_cleaned(replication.folder).cohort.outcome
    pure = {subset: set() for subset in replication.manifest.settings.subsets}
    for (subset, _), node in replication.table("mapper_members").groupby(["subset", "node"]):
        if outcome[node["subject"]].all():
            pure[subset].update(node["subject"])
    summary = next(b for b in blocks if getattr(b, "slug", "") == "mapper_summary")
    counts = summary.frame.set_index("Subset")
    for one, other in combinations(pure, 2):
        assert counts.loc[one, f"Also pure in {other}"] == len(pure[one] & pure[other])


def test_a_clusterings_estimates_are_those_of_its_headline_fit(replication):
    fit = "subset == 'survey' and method == 'cknn' and metric == 'ari'"
    stored = replication.metrics.query(f"{fit} and variant == 'manhattan'")
    assert replication.estimates.query(fit)["value"].item() == stored["value"].item()


def test_the_page_names_no_subject(replication):
    page = (replication.folder / "report.html").read_text(encoding="utf-8")
    assert not [name for name in replication.predictions["subject"].unique() if name in page]


def test_a_small_cohort_of_ones_own_gets_no_printed_figures_and_no_best_case(tmp_path):
    random = np.random.default_rng(0)
    columns = {
        "osa": np.arange(40) % 2,
        "$x_1$": random.normal(size=40),
        "site": random.choice(["north", "south", "east"], 40),
    }
    methods = ("emd", "network", "mapper", "svd", "spectral")
    options = {"outcome": "osa", "positive": "1", "engine": "native", "jobs": 1}
    blocks = blocks_of(
        osa_bridge.run(pd.DataFrame(columns), out=tmp_path, methods=methods, **options)
    )
    tables = [block for block in blocks if isinstance(block, Table)]
    assert not any(isinstance(block, Note) for block in blocks)
    assert not any(table.frame.empty or "(paper" in table.text().to_csv() for table in tables)
    by_slug = {table.slug: table for table in tables}
    assert by_slug["ari by distance"].title.startswith("Adjusted Rand index")
    assert set(by_slug["distributions"].frame["Item"]) == {"$x_1$", "site"}
    assert "paper" not in (tmp_path / "report.html").read_text("utf-8")
