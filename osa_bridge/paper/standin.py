"""Where the synthetic stand-in for the paper's private cohort is."""

from osa_bridge.resources import DATA

STAND_IN = DATA / "standin.csv"
STAND_IN_STUDY = DATA / "standin.toml"
