"""Compares Graft's int8 quantizer with Google's two: time, size, and accuracy on samples that none has seen.

Needs numpy, pillow, tensorflow and ai-edge-quantizer. Each model has one float input, which is an image.
"""

import argparse
import io
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import flatbuffers
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from ai_edge_quantizer import quantizer, recipe
from numpy.typing import NDArray
from PIL import Image
from tensorflow.lite.python.optimize import calibrator

Floats = NDArray[np.float32]

SAMPLE_COUNT = 60
COLUMNS = ("Model", "Quantizer", "Seconds", "Against Graft", "kB", "dB")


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

    tool = calibrator.Calibrator(model.read_bytes())
    output.write_bytes(tool.calibrate_and_quantize(feed, tf.float32, tf.float32, allow_float=True))


def give_signature(path: Path) -> None:
    """ai-edge-quantizer calibrates only through a signature. This one is "run", with the input "in0"."""
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes())
    graph = model.subgraphs[0]
    inputs, outputs = (
        [schema.TensorMapT(f"{prefix}{slot}", int(tensor)) for slot, tensor in enumerate(tensors)]
        for prefix, tensors in (("in", graph.inputs), ("out", graph.outputs))
    )
    model.signatureDefs = [schema.SignatureDefT(inputs=inputs, outputs=outputs, signatureKey="run")]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    path.write_bytes(builder.Output())


def quantize_with_ai_edge(model: Path, samples: Path, output: Path) -> None:
    tool = quantizer.Quantizer(str(model), recipe.static_wi8_ai8())
    for end in ("INPUT", "OUTPUT"):
        tool.update_quantization_recipe(".*", end, algorithm_key="no_quantize")
    feed = [{"in0": sample[np.newaxis]} for sample in np.load(samples)]
    # Its default is 16 threads, which would slow it on fewer cores.
    ranges = tool.calibrate({"run": feed}, num_threads=len(os.sched_getaffinity(0)))
    with redirect_stdout(io.StringIO()):
        output.write_bytes(tool.quantize(ranges).quantized_model)


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def least_seconds(work: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def outputs_of(model: Path, samples: Floats) -> list[Floats]:
    interpreter = tf.lite.Interpreter(str(model), num_threads=1)
    interpreter.allocate_tensors()
    results = []
    for sample in samples:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], sample[np.newaxis])
        interpreter.invoke()
        results.append([interpreter.get_tensor(output["index"]) for output in interpreter.get_output_details()])
    return [np.stack(tensors) for tensors in zip(*results, strict=True)]


def mean_decibels(wanted: list[Floats], got: list[Floats]) -> float:
    ratios = [np.linalg.norm(exact) / np.linalg.norm(exact - near) for exact, near in zip(wanted, got, strict=True)]
    return float(np.mean(20 * np.log10(ratios)))


def accuracy_text(wanted: list[Floats], model: Path, samples: Floats) -> str:
    try:
        return f"{mean_decibels(wanted, outputs_of(model, samples)):.1f}"
    except RuntimeError:
        return "does not run"


def measure(graft: Path, subject: Subject, photos: list[Image.Image], folder: Path, repeats: int) -> None:
    calibration, held_out = np.split(random_crops(subject, photos), 2)
    samples, output = folder / "samples.npy", folder / "int8.tflite"
    np.save(samples, calibration)
    # The others need float32 weights. Preparing the file for them is not timed.
    widened = folder / "widened.tflite"
    run(graft, "optimize", subject.path, "--rules", "widen-weights", "--no-verify", "-o", widened)
    give_signature(widened)
    tools = {
        "Graft": partial(run, graft, "quantize", subject.path, "--data", samples, "-o", output),
        "Graft, `--plain`": partial(run, graft, "quantize", subject.path, "--data", samples, "-o", output, "--plain"),
        "ai-edge-quantizer": partial(quantize_with_ai_edge, widened, samples, output),
        "TensorFlow": partial(quantize_with_tensorflow, widened, samples, output),
    }
    wanted = outputs_of(subject.path, held_out)
    seconds = {}
    for name, work in tools.items():
        seconds[name] = least_seconds(work, repeats)
        print_row(
            [
                subject.path.stem if name == "Graft" else "",
                name,
                f"{seconds[name]:.2f}",
                f"{seconds[name] / seconds['Graft']:.1f}",
                f"{output.stat().st_size / 1000:.0f}",
                accuracy_text(wanted, output, held_out),
            ]
        )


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
    print_row(["---"] * 2 + ["---:"] * (len(COLUMNS) - 2))
    with tempfile.TemporaryDirectory() as folder:
        for subject in arguments.subjects:
            measure(arguments.graft.resolve(), subject, photos, Path(folder), arguments.repeats)


if __name__ == "__main__":
    main()
