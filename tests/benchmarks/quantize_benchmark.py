"""Compares Graft's int8 quantizer with TensorFlow's: time, size, and accuracy on samples that neither has seen.

Needs numpy, pillow and tensorflow. Each model has one float input, which is an image.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from PIL import Image
from tensorflow.lite.python.optimize import calibrator

Floats = NDArray[np.float32]

SAMPLE_COUNT = 60
COLUMNS = ("Model", "Graft s", "TensorFlow s", "Ratio", "Graft kB", "TensorFlow kB", "Graft dB", "TensorFlow dB")


@dataclass(frozen=True)
class Subject:
    """A model, and the numbers that it expects for black and for white."""

    path: Path
    low: float = 0
    high: float = 1


def parse_subject(text: str) -> Subject:
    path, separator, value_range = text.rpartition("=")
    if not separator:
        return Subject(Path(text))
    low, high = value_range.split(",")
    return Subject(Path(path), float(low), float(high))


def random_crops(subject: Subject, photos: list[Image.Image]) -> Floats:
    """Twice SAMPLE_COUNT seeded square crops, at the size and in the layout of the model's input."""
    shape = tf.lite.Interpreter(str(subject.path)).get_input_details()[0]["shape"]
    has_channels_first = shape[3] != 3
    size = (shape[3], shape[2]) if has_channels_first else (shape[2], shape[1])
    random = np.random.default_rng(1)
    crops = []
    for index in range(2 * SAMPLE_COUNT):
        photo = photos[index % len(photos)]
        side = min(photo.size) * random.uniform(0.4, 1)
        left, top = random.uniform(0, photo.width - side), random.uniform(0, photo.height - side)
        crops.append(np.asarray(photo.resize(size, box=(left, top, left + side, top + side))))
    numbers = np.stack(crops).astype(np.float32) * ((subject.high - subject.low) / 255) + subject.low
    return np.ascontiguousarray(np.moveaxis(numbers, 3, 1) if has_channels_first else numbers, dtype=np.float32)


def quantize_with_tensorflow(model: Path, samples: Path, output: Path) -> None:
    def feed() -> Iterator[list[Floats]]:
        for sample in np.load(samples):
            yield [sample[np.newaxis]]

    quantizer = calibrator.Calibrator(model.read_bytes())
    output.write_bytes(quantizer.calibrate_and_quantize(feed, tf.float32, tf.float32, allow_float=True))


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def least_seconds(work: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def outputs_of(model: Path, samples: Floats) -> dict[str, Floats]:
    interpreter = tf.lite.Interpreter(str(model), num_threads=1)
    interpreter.allocate_tensors()
    results: dict[str, list[Floats]] = {}
    for sample in samples:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], sample[np.newaxis])
        interpreter.invoke()
        for output in interpreter.get_output_details():
            results.setdefault(output["name"], []).append(interpreter.get_tensor(output["index"]))
    return {name: np.stack(tensors) for name, tensors in results.items()}


def mean_decibels(wanted: dict[str, Floats], got: dict[str, Floats]) -> float:
    ratios = [np.linalg.norm(exact) / np.linalg.norm(exact - got[name]) for name, exact in wanted.items()]
    return float(np.mean(20 * np.log10(ratios)))


def measure(graft: Path, subject: Subject, photos: list[Image.Image], folder: Path, repeats: int) -> list[str]:
    calibration, held_out = np.split(random_crops(subject, photos), 2)
    samples, ours, theirs = folder / "samples.npy", folder / "graft.tflite", folder / "tensorflow.tflite"
    np.save(samples, calibration)
    # TensorFlow's quantizer refuses float16 weights. Widening them for it is not timed.
    widened = folder / "widened.tflite"
    run(graft, "optimize", subject.path, "--rules", "widen-weights", "--no-verify", "-o", widened)
    our_seconds = least_seconds(lambda: run(graft, "quantize", subject.path, "--data", samples, "-o", ours), repeats)
    their_seconds = least_seconds(lambda: quantize_with_tensorflow(widened, samples, theirs), repeats)
    wanted = outputs_of(subject.path, held_out)
    return [
        subject.path.stem,
        f"{our_seconds:.2f}",
        f"{their_seconds:.2f}",
        f"{their_seconds / our_seconds:.1f}",
        *(f"{path.stat().st_size / 1000:.0f}" for path in (ours, theirs)),
        *(f"{mean_decibels(wanted, outputs_of(path, held_out)):.1f}" for path in (ours, theirs)),
    ]


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft", metavar="GRAFT_CLI", type=Path)
    parser.add_argument("photos", metavar="PHOTO_FOLDER", type=Path, help="a folder of .jpg or .png files")
    parser.add_argument(
        "subjects", metavar="MODEL", type=parse_subject, nargs="+", help="FILE, or FILE=LOW,HIGH unless it takes 0 to 1"
    )
    parser.add_argument("--repeats", type=int, default=3, help="each time is the least of this many runs")
    arguments = parser.parse_args()
    files = sorted(path for path in arguments.photos.glob("*") if path.suffix.lower() in {".jpg", ".jpeg", ".png"})
    if not files:
        parser.error(f"{arguments.photos} holds no photos")
    photos = [Image.open(path).convert("RGB") for path in files]

    print_row(list(COLUMNS))
    print_row(["---"] + ["---:"] * (len(COLUMNS) - 1))
    with tempfile.TemporaryDirectory() as folder:
        for subject in arguments.subjects:
            print_row(measure(arguments.graft.resolve(), subject, photos, Path(folder), arguments.repeats))


if __name__ == "__main__":
    main()
