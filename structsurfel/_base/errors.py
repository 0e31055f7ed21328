"""Every error derives from Error and from the built-in type that fits it."""


class Error(Exception):
    """Base of everything that structsurfel raises."""


class InputError(Error, ValueError):
    """An argument, or the contents of a file, cannot be used."""


class InputTypeError(InputError, TypeError):
    """An argument is the wrong kind of thing."""


class LimitError(InputError):
    """The input is past a stated limit."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or its folder does not exist."""


class DeviceError(Error, RuntimeError):
    """OpenGL 4.3 is not available, or failed."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed."""


class BudgetWarning(UserWarning):
    """A frame needed more new surfels than its budget, and got larger discs instead."""
