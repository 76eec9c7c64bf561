"""An evaluation as one self-contained web page."""

from photic.errors import needs_extra

with needs_extra("evaluate"):
    from photic.evaluation.report.page import write_report

__all__ = ["write_report"]
