"""A run's report: one HTML file that needs no network."""

from warcgraph.report.page import render_report, rewrite_report, write_report

__all__ = ["render_report", "rewrite_report", "write_report"]
