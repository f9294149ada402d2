"""What the user has entered for a drive's motor, and the verdict that follows from it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from articulated_sim.errors import ArticulationError, InputError
from articulated_sim.mechanism import Catalogue, DriveRecord, Motor, Verdict, read_catalogue
from articulated_sim.mechanism.sizing.catalogue import data_sheet_motor, first_with
from articulated_sim.mechanism.sizing.duty import RPM
from articulated_sim.viewer.panels.fields import numbers_in

OWN, TYPED, LINEAR = "the cycle's or the model's", "enter a motor", "enter a linear motor"
CATALOGUE, GIVEN = "choose from a catalogue", "from a cell"


class Quantity(NamedTuple):
    """A field's `label`, its unit in SI, and the `hint` that it shows while empty."""

    label: str
    factor: float = 1.0
    hint: str = ""


_UNCHECKED = "not checked"
_GEAR = {
    "gear_ratios": Quantity("Gear ratios", hint="1, or several to try"),
    "lead": Quantity("Screw lead [mm]", 1e-3, "travel for one turn"),
    "efficiency": Quantity("Efficiency [%]", 0.01, "100"),
}
_FIELDS = {
    TYPED: {
        "name": Quantity("Name"),
        "max_effort": Quantity("Peak torque [N m]"),
        "rated_effort": Quantity("Rated torque [N m]", hint=_UNCHECKED),
        "max_speed": Quantity("Max speed [rpm]", RPM, _UNCHECKED),
        "corner_speed": Quantity("Corner speed [rpm]", RPM, "where the peak ends"),
        "final_effort": Quantity("Final torque [N m]", hint="at the max speed"),
        "inertia": Quantity("Rotor [kg cm²]", 1e-4, "0"),
        **_GEAR,
    },
    LINEAR: {
        "name": Quantity("Name"),
        "max_effort": Quantity("Peak force [N]"),
        "rated_effort": Quantity("Rated force [N]", hint=_UNCHECKED),
        "max_speed": Quantity("Max speed [m/s]", hint=_UNCHECKED),
        "inertia": Quantity("Moving mass [kg]", hint="0"),
    },
    CATALOGUE: {
        "catalogue": Quantity("Catalogue", hint="a CSV file, or servos"),
        **_GEAR,
        "margin": Quantity("Least margin [%]", 0.01, "0"),
    },
}


def fields_of(source: str, *, turns: bool) -> dict[str, Quantity]:
    """Return the fields that count for a kind of entry, by their keys."""
    return {key: x for key, x in _FIELDS.get(source, {}).items() if not (turns and key == "lead")}


def all_fields() -> list[Quantity]:
    """Return each field once, in the order in which any source shows its own."""
    order = [*_FIELDS[CATALOGUE].values()][:1], _FIELDS[TYPED].values(), _FIELDS[LINEAR].values()
    return list(dict.fromkeys([*(x for part in order for x in part), _FIELDS[CATALOGUE]["margin"]]))


class Judgement(NamedTuple):
    """The outcome for one drive.

    Attributes:
        verdict: None if there is no motor, or if it cannot be judged.
        good: Whether it fits, with any margin that was asked for.
        remark: How the motor was chosen, or why there is no verdict.
        others: The verdicts on a whole catalogue.
    """

    verdict: Verdict | None
    good: bool
    remark: str = ""
    others: Sequence[Verdict] = ()


@dataclass(frozen=True)
class Entry:
    """A `source` of the motor, the `texts` of the fields by label, and any `motor` from a cell."""

    source: str = OWN
    texts: Mapping[str, str] = field(default_factory=dict)
    motor: Motor | None = None

    def judge(self, drive: DriveRecord) -> Judgement:
        """Judge the texts as they stand, so that no verdict rests on what is not on show."""
        if not drive.determined:
            return Judgement(None, False, "Its effort is undetermined.")
        if self.source == OWN:
            return Judgement(drive.verdict, bool(drive.verdict and drive.verdict.fits))
        if self.source == GIVEN and self.motor:
            given = self.motor.judge(
                drive.times, drive.velocities, drive.accelerations, drive.efforts
            )
            return Judgement(given, given.fits, "It is from a cell.")
        try:
            return self._chosen(drive)
        except ArticulationError as error:
            return Judgement(None, False, str(error))

    def _chosen(self, drive: DriveRecord) -> Judgement:
        values = self._values(drive.turns)
        gear, margin = (
            {key: values.pop(key) for key in _GEAR if key in values},
            values.get("margin", 0),
        )
        if self.source != CATALOGUE:
            if "max_effort" not in values:
                raise InputError("The motor has no peak. Enter it.")
            catalogue = Catalogue((data_sheet_motor(**values),), linear=self.source == LINEAR)
            (verdict,) = catalogue.judge(drive, **gear)
            return Judgement(verdict, verdict.fits, _gear_text(verdict, drive, gear.get("lead")))
        if "catalogue" not in values:
            raise InputError("There is no catalogue. Type its file's name, or servos.")
        verdicts = (catalogue := read_catalogue(values["catalogue"])).judge(drive, **gear)
        spare = f" with {margin:.0%} to spare" * bool(margin)
        if smallest := first_with(margin, verdicts):
            verdict, how = smallest, f"It is the smallest of {catalogue.name} that fits{spare}."
        else:
            verdict = max(verdicts, key=lambda verdict: verdict.margin)
            how = f"None of {catalogue.name} fits{spare}, and this is the nearest."
        remark = f"{_gear_text(verdict, drive, gear.get('lead'))} {how}".strip()
        return Judgement(verdict, bool(smallest), remark, verdicts)

    def _values(self, turns: bool) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, (label, factor, _) in fields_of(self.source, turns=turns).items():
            if not (text := self.texts.get(label, "").strip()):
                continue
            if key in ("name", "catalogue"):
                values[key] = text
            elif key == "gear_ratios":
                values[key] = numbers_in(text, label)
            else:
                values[key] = factor * numbers_in(text, label, 1)[0]
        return values


def _gear_text(verdict: Verdict, drive: DriveRecord, lead: float | None) -> str:
    if drive.turns or lead is None:
        return ""
    ratio = verdict.motor.gear_ratio * lead / math.tau
    return f"That is a gear of {ratio:.4g}:1 and a lead of {1000 * lead:g} mm."
