"""The flags for the design of an analysis: its sampling unit, bins and controls."""

import csv
from typing import Any

from wordvane.cli.parameters import make_flag
from wordvane.options.corpus import BINS_SYNTAX

DESIGN_FLAGS = {
    "cluster": make_flag(
        str,
        "The field of the sampling unit, such as speaker, or none for each document. "
        "By default it is detected.",
    ),
    "bins": make_flag(str, f"Bin a number or a date: {BINS_SYNTAX}."),
    "controls": make_flag(
        list[str], "Covariates: comma-separated fields, in double quotes if they have a comma."
    ),
}


def parse_design_options(options: dict[str, Any]) -> None:
    """Convert the values of `DESIGN_FLAGS` in `options` to the library's arguments, in place."""
    from wordvane.corpus.grouping import parse_bins

    if options.get("cluster") in ("none", "false", "False"):
        options["cluster"] = False
    if "controls" in options:
        rows = csv.reader(options["controls"], skipinitialspace=True)
        options["controls"] = [field.strip() for row in rows for field in row]
    if "bins" in options:
        options["bins"] = parse_bins(options["bins"])
