"""Print the tables of docs/findings.md: python -m benchmarks.findings DATA [REPORT ...]."""

import argparse
import warnings
from pathlib import Path

import wordvane
from benchmarks.findings import agreement, calibration, designs, speed, trends
from wordvane.utils.formatting import format_text_table

REPORTS = {
    "shuffled": calibration.report_false_positives,
    "units": designs.report_default_false_positives,
    "defaults": designs.report_default_findings,
    "coverage": calibration.report_coverage,
    "planted": agreement.report_planted_changes,
    "people": agreement.report_human_agreement,
    "senses": agreement.report_sense_agreement,
    "drift": trends.report_shared_drift,
    "trend-shuffled": trends.report_trend_false_positives,
    "trend-coverage": trends.report_trend_coverage,
    "sense-seeds": trends.report_sense_reproducibility,
    "context": speed.report_context_comparison,
    "costs": speed.report_relative_costs,
    "scale": speed.report_scaling,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of input data")
    parser.add_argument("reports", nargs="*", help=f"some of {', '.join(REPORTS)}; by default all")
    parser.add_argument("--scratch", type=Path, default=Path("findings-scratch"))
    parser.add_argument("--jackknife", action="store_true", help="time conText's interval too")
    arguments = parser.parse_args()
    arguments.scratch.mkdir(exist_ok=True)
    warnings.simplefilter("ignore", wordvane.WordvaneWarning)
    for name in arguments.reports or REPORTS:
        rows = list(REPORTS[name](arguments))
        lines = format_text_table([list(row.values()) for row in rows], list(rows[0]))
        print(name, *lines, "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
