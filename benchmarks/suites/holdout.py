"""Anchors on lending and bank-marketing, which are kept out of tuning."""

from benchmarks.suites.anchors import CONTENDERS, GOALS, ROWS, audit

__all__ = ["CONTENDERS", "GOALS", "ROWS", "TASKS", "audit"]

TASKS = [f"{data}-{model}" for data in ("lending", "bank") for model in ("lr", "gbt", "nn")]
