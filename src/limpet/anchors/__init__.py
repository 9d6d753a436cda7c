"""Anchors: searches that propose a rule, and the one certificate that decides on it."""
