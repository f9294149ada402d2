"""How well a payload comes back from a noisy log, and how well a real pendulum is predicted."""

import time
from pathlib import Path

import articulated_sim as asim
from benchmarks.support.logs import CARRIERS, PAYLOAD, payload_log, published_pendulum
from benchmarks.support.timing import print_table

LOGS = Path(__file__).resolve().parents[2] / "shared" / "data" / "logs"


def payload(example):
    model, log = payload_log(example)
    start = time.process_time()
    mass = asim.identify(model, log, payload=CARRIERS[example]).parameters["payload.mass"]
    error = 100 * (mass.value / PAYLOAD.mass - 1)
    return example, f"{mass.value:.4f}", mass.uncertainty, error, time.process_time() - start


def main():
    header = ["Model", "Mass [kg]", "Uncertainty", "Error [%]", "Time [s]"]
    print_table(f"A payload of {PAYLOAD.mass} kg", header, [payload(name) for name in CARRIERS])
    if LOGS.is_dir():
        rough, log = asim.load(LOGS / "pendulum.urdf"), LOGS / "pendulum_sweep.csv"
        ours, theirs = (
            asim.identify(rough, log),
            asim.identify(published_pendulum(rough), log, fit=()),
        )
        rows = [
            (n, x.effort, x.error_before, theirs.axes[n].error, x.error)
            for n, x in ours.axes.items()
        ]
        header = ["Axis", "Effort", "Rough guess", "Published", "Fitted"]
        print_table("A real pendulum where it was not fitted, RMS in N m", header, rows)


if __name__ == "__main__":
    main()
