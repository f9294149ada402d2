"""Feed a reader damaged documents. Anything but a model or one of our errors is a crash.

    PYTHONPATH=.:test python -m formats.fuzzing.fuzz urdf --minutes 10 --keep crashes [FILE...]

The files are more good documents to start from. A seed always gives the same documents.
"""

import argparse
import itertools
import os
import random
import signal
import tempfile
import time
import traceback
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

from formats.fuzzing import mutations, seeds

import articulated_sim as asim

READERS = {
    "unity-yaml": (seeds.unity_yaml, mutations.of_yaml),
    "unity-json": (seeds.unity_json, mutations.of_json),
    "urdf": (seeds.urdf, mutations.of_xml),
    "sdf": (seeds.sdf, mutations.of_xml),
    "mjcf": (seeds.mjcf, mutations.of_xml),
    "gltf": (seeds.gltf, mutations.of_json),
    "usd": (seeds.usd, mutations.of_usd),
    "json": (seeds.native, mutations.of_json),
}
SUFFIXES = (".json", ".urdf", ".unity.json", ".glb", ".usda", ".xml")
HANG = 10  # seconds of processor time, for a document that takes milliseconds


class Hang(BaseException):
    """Not an `Exception`, so that no reader can catch it."""


def documents(reader, folder, seed=0, more=()):
    """Yield damaged documents without end. What they refer to is put in `folder`."""
    make_seeds, mutate = READERS[reader]
    rng, texts = random.Random(seed), [*make_seeds(folder), *more]
    while True:
        data = mutate(rng, rng.choice(texts), rng.choice(texts)).encode(errors="replace")
        yield mutations.of_bytes(rng, data) if rng.random() < 0.05 else data


def outcome(data, folder):
    """Return "loaded" or "refused", or raise the crash. A warning on the terminal is one too.

    What loads is also saved, in a format that the document chooses.
    """
    (path := folder / "damaged").write_bytes(data)
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        try:
            model = asim.load(path)
        except asim.ArticulationError:
            return "refused"
        assert all(finding.message for finding in model.findings)
        with suppress(asim.ArticulationError):
            asim.save(model, folder / f"saved{SUFFIXES[len(data) % len(SUFFIXES)]}")
    return "loaded"


def _hang(*_):
    raise Hang


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, required=True, help="the folder for crashes")
    options = parser.parse_intermixed_args()
    options.keep.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGPROF, _hang)
    counts, end = Counter(), time.monotonic() + 60 * options.minutes
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch  # for the meshes that readers extract
        more = [path.read_text("utf-8-sig", "replace") for path in options.files]
        endless = documents(options.reader, Path(scratch), options.seed, more)
        for data in itertools.takewhile(lambda _: time.monotonic() < end, endless):
            signal.setitimer(signal.ITIMER_PROF, HANG)
            try:
                counts[outcome(data, Path(scratch))] += 1
            except (Exception, Hang) as error:
                frames = traceback.extract_tb(error.__traceback__)
                last = [frame for frame in frames if "articulated_sim" in frame.filename][-1]
                kind = f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
                counts[kind] += 1
                if counts[kind] == 1:
                    (options.keep / kind).write_bytes(data)
                    print(f"{kind}: {str(error)[:100]!r} in {last.line}", flush=True)
            signal.setitimer(signal.ITIMER_PROF, 0)
    print(options.reader, dict(counts))
    return bool(counts.keys() - {"loaded", "refused"})


if __name__ == "__main__":
    raise SystemExit(main())
