"""What a sensor adds to the truth."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from articulated_sim._fields import Fields


@dataclass(frozen=True)
class Noise:
    """Gaussian noise with a bias, in the unit of what is measured. Colours run from 0 to 1.

    Attributes:
        stddev: The standard deviation of each sample.
        on: The field of the reading that it is added to. By default it is each that can be noisy.
        axis: For a vector, the one of 0, 1 and 2 that it is added to. By default each has its own.
        mean: An offset that all worlds share.
        bias: The size of an offset whose sign each world draws once.
        bias_stddev: The standard deviation of that size between worlds.
        precision: The step that the result is rounded to, or 0 for none.
    """

    stddev: float = 0.0
    _: KW_ONLY
    on: str = ""
    axis: int | None = None
    mean: float = 0.0
    bias: float = 0.0
    bias_stddev: float = 0.0
    precision: float = 0.0

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.numbers("stddev", "bias", "bias_stddev", "precision", least=0)
        fields.numbers("mean")
        fields.moderate("stddev", "mean", "bias", "bias_stddev", "precision")
        fields.part("on", str)
        if self.axis is not None:
            fields.whole("axis", least=0, most=2)
