"""One self-contained page. Python words the reports as JSON, and the page's script lays that out as text."""

from evalspec.reports.html.page import html

__all__ = ["html"]
