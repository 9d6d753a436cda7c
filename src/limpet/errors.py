"""The errors that limpet raises itself. A model's own exceptions pass through untouched."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and the fix."""


class ModelOutputError(InputError):
    """The model answered in a form that cannot be explained."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional module, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}, which comes with limpet's '{extra}' extra. "
            f'In your copy of limpet, run: pip install ".[{extra}]"'
        ) from error
