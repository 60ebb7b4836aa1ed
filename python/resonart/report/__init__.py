"""Self-contained HTML pages: a clustering to look at, and a sweep's curves."""

from resonart.report.page import write_report, write_sweep_report
from resonart.report.summary import Summary

__all__ = ["Summary", "write_report", "write_sweep_report"]
