"""What was assumed, dropped or found odd in a model."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from articulated_sim._fields import Fields


class Choice(str, Enum):
    """A closed set of options; each equals its text."""

    def __str__(self) -> str:
        return str(self.value)


class Severity(Choice):
    """How much a finding matters."""

    INFO = "info"  # the physics is what the file says
    WARNING = "warning"  # something was assumed, so results may not be what the author meant
    ERROR = "error"  # the model cannot work as it is


@dataclass(frozen=True)
class Finding:
    """One thing that was assumed, dropped or found odd.

    Attributes:
        code: A stable name for the kind of finding, such as ``effort_zero``.
        severity: How much it matters.
        subject: The name of the link, joint or file concerned.
        message: What was found, what was done about it, and the cure.
    """

    code: str
    severity: Severity
    subject: str
    message: str

    def __post_init__(self) -> None:
        Fields(self).choice("severity", Severity)

    def __str__(self) -> str:
        return f"{self.severity}: {self.subject}: {self.message} [{self.code}]"
