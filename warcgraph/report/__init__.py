"""A run's report: one HTML file that needs no network."""

from warcgraph.report.page import REPORT, render_report, rewrite_report, write_report

__all__ = ["REPORT", "render_report", "rewrite_report", "write_report"]
