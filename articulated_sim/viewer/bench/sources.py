"""From what a user gives a viewer to the `Live` that it shows."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from articulated_sim.building import Builder
from articulated_sim.engine.batch import Batch
from articulated_sim.engine.drives.tuning import with_drives
from articulated_sim.engine.simulation import Simulation
from articulated_sim.errors import InputError, ModelError
from articulated_sim.identification.result import Fit
from articulated_sim.mechanism import Mechanism, Solution
from articulated_sim.model.model import Model
from articulated_sim.runtime.dynamic import DynamicPlant
from articulated_sim.runtime.interface import Live
from articulated_sim.runtime.kinematic import KinematicPlant
from articulated_sim.runtime.plant import Plant
from articulated_sim.runtime.runner import Runner
from articulated_sim.viewer.bench.worlds import BatchPlant

Shown: TypeAlias = Model | Simulation | Batch | Mechanism | Live | Builder | Fit
Control: TypeAlias = Callable[[Any], object]


@dataclass(frozen=True)
class Options:
    """How a viewer runs its model, and each edit of it.

    Attributes:
        passive: Whether a model is left as it is, rather than given `with_drives`.
        control: Called before each step.
    """

    passive: bool = False
    control: Control | None = None
    dt: float = 0.001

    def driven(self, model: Model) -> Model:
        """Return the model to simulate."""
        return model if self.passive else with_drives(model)

    def start(self, model: Model) -> Editable:
        """Return a paused simulation of the model, or a stand-in if there can be none."""
        try:
            return Editable(DynamicPlant(Simulation(self.driven(model), dt=self.dt)), self)
        except ModelError as error:
            plant = KinematicPlant(model)
            return Editable(plant, self, Refusal(str(error), plant.mechanism.solution))


class Refusal(NamedTuple):
    """The `reason` why a model cannot be simulated, and the `pose` in which it is held."""

    reason: str
    pose: Solution


class Editable(Runner):
    """What a viewer runs, and may replace. It starts paused, and with a `refusal` it stays so."""

    def __init__(self, plant: Plant, options: Options, refusal: Refusal | None = None) -> None:
        super().__init__(plant)
        self._options, self.refusal = options, refusal
        self.pause()

    def resume(self) -> None:
        if self.refusal:
            raise ModelError(self.refusal.reason)
        super().resume()

    def step(self, steps: int = 1) -> None:
        if self.refusal:
            raise ModelError(self.refusal.reason)
        if self._options.control and self.sim:
            for _ in range(steps):
                self._options.control(self.sim)
                super().step()
        else:
            super().step(steps)

    def edited(self, model: Model, *, keep_pose: bool) -> Editable:
        """Return what runs another model, from this one's state if that is wanted and possible."""
        other = (keep_pose and self._carried_over(model)) or self._options.start(model)
        other.pacer.factor = self.pacer.factor
        if not (self.paused or other.refusal):
            other.resume()
        return other

    def _carried_over(self, model: Model) -> Editable | None:
        """Carry the first state over as well as the present one, so that a reset still works."""
        if not (plant := self.dynamics):
            return None
        ours = plant.sim.snapshot()
        try:
            present = plant.sim.edited(driven := self._options.driven(model)).snapshot()
            plant.sim.restore(plant.first)
            other = Editable(DynamicPlant(sim := plant.sim.edited(driven)), self._options)
        except ModelError:  # its loops do not close near here
            return None
        finally:
            plant.sim.restore(ours)
        sim.restore(present)
        return other


def live_of(
    source: Shown,
    *,
    passive: bool = False,
    control: Control | None = None,
    worlds: Iterable[int] | None = None,
) -> Live:
    """Return `source` if it is a `Live` already, or else a paused one that runs it."""
    simulated = isinstance(source, Model | Simulation | Batch)
    if control is not None and not (callable(control) and simulated):
        raise InputError("control must be a function of a Simulation, and needs one to act on.")
    if worlds is not None and not isinstance(source, Batch):
        raise InputError("worlds chooses among those of a Batch. Give one, or leave it out.")
    if isinstance(source, Model):
        return Options(passive, control).start(source)
    if isinstance(source, Simulation):
        return Editable(DynamicPlant(source), Options(True, control, source.dt))
    if isinstance(source, Live):
        return source
    if not isinstance(source, Mechanism | Batch):
        raise InputError(
            "A viewer shows a Model, a Simulation, a Batch, a Mechanism, a Builder, a Fit or "
            f"a RemoteNode, not a {type(source).__name__}. For a file, use Viewer(load(path))."
        )
    live = Runner(
        BatchPlant(source, worlds, control) if isinstance(source, Batch) else KinematicPlant(source)
    )
    live.pause()
    return live
