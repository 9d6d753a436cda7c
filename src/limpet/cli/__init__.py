"""The `limpet` command, and the files that it reads and writes."""

from limpet.cli.app import main

__all__ = ["main"]
