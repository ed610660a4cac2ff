"""The one exception that reaches users as a message instead of a traceback."""

import errno
import re
from collections.abc import Sequence
from typing import Self

lazy from pydantic import ValidationError


class InputError(Exception):
    """Something the user gave cannot be used. The message names the input, the place and the fix."""

    def __init__(self, message: str, names: Sequence[str] = ()) -> None:
        """`names` are the ids and file names that the message quotes, which may be a patient's."""
        super().__init__(message)
        self.names = names

    def without_names(self) -> str:
        message = str(self)
        for name in filter(None, self.names):
            message = re.sub(rf"(?<!row )(?<!\S){re.escape(name)}(?=\.?(\s|$))", "…", message)
        return message

    @classmethod
    def invalid(cls, source: object, error: ValidationError) -> Self:
        problems = (
            ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
            for problem in error.errors()
        )
        return cls(f"{source}: {'; '.join(problems)}")


def first_line(error: Exception) -> str:
    """Of a library's message, to quote in an InputError."""
    return str(error).strip().partition("\n")[0]


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def cause_of(error: OSError) -> str:
    """Without the file's name."""
    if is_full_disk(error):
        return "The disk is full. Nothing stored earlier was harmed: free some space, and try again."
    return error.strerror or str(error)
