"""A run's report: one HTML file that needs no network."""

from warcgraph.report.page import REPORT, write_report

__all__ = ["REPORT", "write_report"]
