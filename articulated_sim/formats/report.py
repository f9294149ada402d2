"""What the reading of one file has to say."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from articulated_sim._encoding import UNREADABLE
from articulated_sim.errors import ModelError
from articulated_sim.model.findings import Finding, Severity


class Report:
    """Collects the findings about one file."""

    def __init__(self, file_name: str, *, skip_code: str = "xml_ignored") -> None:
        self.file_name, self._skip_code = file_name, skip_code
        self._findings: list[Finding] = []
        self._skipped: Counter[str] = Counter()

    def warn(self, code: str, subject: str, message: str) -> None:
        """Note an assumption, after which results may not be what the author meant."""
        self._findings.append(Finding(code, Severity.WARNING, subject, message))

    def inform(self, code: str, subject: str, message: str) -> None:
        """Note something that leaves the physics as the file gives it."""
        self._findings.append(Finding(code, Severity.INFO, subject, message))

    def add(self, finding: Finding) -> None:
        """Note a finding that is made already."""
        self._findings.append(finding)

    def skip(self, what: str) -> None:
        """Note something that is meant for other programs. All of it makes one finding."""
        self._skipped[what] += 1

    def withdraw(self, code: str, subject: str) -> None:
        """Take back an assumption that a later part of the file made needless."""
        self._findings = [x for x in self._findings if (x.code, x.subject) != (code, subject)]

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Each finding once, in the order found."""
        findings = list(dict.fromkeys(self._findings))
        if self._skipped:
            listed = ", ".join(f"{what} ({count})" for what, count in self._skipped.items())
            message = f"These have no effect on the simulation: {listed}."
            findings.append(Finding(self._skip_code, Severity.INFO, self.file_name, message))
        return tuple(findings)


def unreadable_text(text: bytes, file_name: str) -> list[Finding]:
    """Return a finding if `to_utf8` met bytes that are not Unicode, or none."""
    if (place := text.find(UNREADABLE.encode())) < 0:
        return []
    line = text.count(b"\n", 0, place) + 1
    message = (
        f"Line {line} has a character that is not UTF-8. Each such is read as U+FFFD, "
        "also in names. Save the file as UTF-8."
    )
    return [Finding("encoding_assumed", Severity.WARNING, file_name, message)]


@contextmanager
def within(place: str) -> Iterator[None]:
    """Put `place`, a file or an element, before the message of any `ModelError`."""
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{place}: {error}") from None
