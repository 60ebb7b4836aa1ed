"""Self-contained HTML pages: a clustering to look at, and a sweep's curves."""

from resonart.report.page import write_report, write_sweep_report

__all__ = ["write_report", "write_sweep_report"]
