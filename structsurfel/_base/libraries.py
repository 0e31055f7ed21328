"""Imports the libraries that only files and the command line need."""

import importlib
import shlex
from typing import Any

from .errors import Error


class MissingLibraryError(Error, ImportError):
    """A library that one feature needs is not installed."""


def library(module: str, package: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingLibraryError(
            f"{purpose} needs the {package} package: pip install {shlex.quote(package)}"
        ) from error
    except ImportError as error:
        raise MissingLibraryError(
            f"{purpose} needs {module}, which is installed but does not load: {error}"
        ) from error


def pillow_writer(module: str = "Image") -> Any:
    return library(f"PIL.{module}", "pillow", "writing images")
