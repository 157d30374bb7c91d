"""Measures Graft against its speed goals, and prints the figures that docs/measurements.md sums up."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from netron_timing import netron_seconds


@dataclass(frozen=True)
class Row:
    """The ratio of two figures from one run, and the bound that it should keep."""

    work: str
    figure: float
    baseline: float
    text_of: Callable[[float], str]
    bound: float
    is_floor: bool = False

    def __str__(self) -> str:
        ratio = self.figure / self.baseline
        is_met = ratio >= self.bound if self.is_floor else ratio <= self.bound
        figures = f"{self.text_of(self.figure)} / {self.text_of(self.baseline)}"
        goal = f"{'≥' if self.is_floor else '≤'} {self.bound:g}"
        return f"| {self.work} | {figures} | {ratio:.3g} | {goal} | {'met' if is_met else '**missed**'} |"


def seconds_text(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


def bytes_text(count: float) -> str:
    return f"{count / 1e6:.1f} MB" if count < 1e8 else f"{count / 1e6:,.0f} MB"


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: float


@dataclass(frozen=True)
class Bench:
    programs: Path
    scratch: Path
    models: list[Path]
    notes: list[str] = field(default_factory=list)

    def environment(self) -> dict[str, str]:
        """No display, none of the user's settings, and none of the offscreen platform's warnings."""
        folders = {name: str(self.scratch) for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR")}
        return {**os.environ, **folders, "QT_QPA_PLATFORM": "offscreen", "QT_LOGGING_RULES": "default.warning=false"}

    def output(self, program: str, *arguments: object) -> str:
        command = [str(word) for word in (self.programs / program, *arguments)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=self.environment()).stdout

    def window(self, *arguments: object) -> Any:
        return json.loads(self.output("graft-window-benchmark", *arguments))

    def generated(self, kind: str, size: int) -> Path:
        path = self.scratch / f"{kind}-{size}.tflite"
        if not path.exists():
            self.window("generate", kind, size, path)
        return path

    def transformer(self, ops: int) -> Path:
        return self.generated("transformer", ops)

    def cost(self, program: str, *arguments: object) -> Cost:
        """Of one whole process. The peak is the larger of its own and its workers'."""
        # A child of this process would start with its peak, so a small one stands between.
        peak = self.scratch / "peak"
        command = [str(word) for word in ("time", "-f", "%M", "-o", peak, self.programs / program, *arguments)]
        start = time.perf_counter()
        process = subprocess.run(command, env=self.environment(), capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        report = process.stdout + process.stderr
        # A check that did not run would be a quick one.
        if process.returncode != 0 or "not checked" in report:
            raise RuntimeError(f"{' '.join(command)} did not do its work:\n{report}")
        return Cost(seconds, 1024 * int(peak.read_text()))


def start(bench: Bench) -> Iterator[Row]:
    for model in bench.models:
        theirs, ours = [], []
        for _ in range(3):
            theirs.append(netron_seconds(model))
            ours += [bench.cost("graft", model, "--screenshot", bench.scratch / "out.png").seconds for _ in range(3)]
        work = f"Start to picture of `{model.stem}`: Netron / Graft"
        goal = {"ssdmobilenetv2": 50, "dp_net": 100}.get(model.stem, 20)
        yield Row(work, statistics.median(theirs), statistics.median(ours), seconds_text, goal, is_floor=True)


def scale(bench: Bench) -> Iterator[Row]:
    out = bench.scratch / "out"
    commands = {
        "Open": ["graft", "--screenshot", f"{out}.png"],
        "Optimize with checks": ["graft-cli", "optimize", "-o", f"{out}.tflite"],
        "Render": ["graft-cli", "render", "-o", f"{out}.svg"],
        "Export": ["graft-cli", "convert", "-o", f"{out}.tflite"],
    }
    models = [bench.transformer(50_000), bench.transformer(5_000)]
    for name, (program, *arguments) in commands.items():
        large, small = typical(*(partial(bench.cost, program, *arguments, model) for model in models))
        yield from both_rows(name + ", {}: 50,000 / 5,000 ops", large, small, 12)


def typical(*measure: Callable[[], Cost]) -> list[Cost]:
    """The medians of three rounds, in which the measurements take turns."""
    sides = zip(*([once() for once in measure] for _ in range(3)), strict=True)
    return [Cost(statistics.median(c.seconds for c in s), statistics.median(c.peak_bytes for c in s)) for s in sides]


def both_rows(work: str, figure: Cost, baseline: Cost, bound: float) -> Iterator[Row]:
    yield Row(work.format("time"), figure.seconds, baseline.seconds, seconds_text, bound)
    yield Row(work.format("memory"), figure.peak_bytes, baseline.peak_bytes, bytes_text, bound)


def million(bench: Bench) -> Iterator[Row]:
    """The generator may overshoot, so it is asked for a little less than the limit."""
    large, small = bench.transformer(999_000), bench.transformer(99_900)
    first, tenth, info = typical(
        partial(bench.cost, "graft-window-benchmark", "first", large),
        partial(bench.cost, "graft-window-benchmark", "first", small),
        partial(bench.cost, "graft-cli", "info", small),
    )
    yield from both_rows("First folded picture, {}: 1,000,000 / 100,000 ops", first, tenth, 12)
    yield Row("First folded picture / `info`, at 100,000 ops", tenth.seconds, info.seconds, seconds_text, 3)
    figures = bench.window("folding", bench.transformer(500), large)
    for work, key in (("A folded frame", "panning"), ("Unfold and fold a group", "toggling")):
        yield Row(f"{work}: 1,000,000 / 500 ops", figures[key]["large"], figures[key]["small"], seconds_text, 2)


def render(bench: Bench) -> Iterator[Row]:
    """Both lay out every op, so the window is set to open the model unfolded."""
    model, settings = bench.transformer(50_000), bench.scratch / "graft" / "graft.conf"
    settings.parent.mkdir(exist_ok=True)
    settings.write_text("[view]\nopensUnfolded=true\n")
    rendered, opened = typical(
        partial(bench.cost, "graft-cli", "render", model, "-o", bench.scratch / "out.svg"),
        partial(bench.cost, "graft", model, "--screenshot", bench.scratch / "out.png"),
    )
    settings.unlink()
    yield from both_rows("Render / open unfolded, {}, at 50,000 ops", rendered, opened, 1.5)


def growth(bench: Bench) -> Iterator[Row]:
    """Shapes of graph on which work that looks linear is easily quadratic."""
    out = bench.scratch / "out"
    opening = ["graft", "--screenshot", f"{out}.png"]
    optimizing = ["graft-cli", "optimize", "-o", f"{out}.tflite"]
    quantizing = ["graft-cli", "quantize", "-o", f"{out}.tflite", "--random-data"]
    for work, (program, *arguments), kind, size, unit in (
        ("Open layers that one mask joins", opening, "masked", 5_000, "ops"),
        ("Optimize layers that one mask joins", optimizing, "masked", 5_000, "ops"),
        ("Optimize branches with transposes", optimizing, "branches", 2_000, "ops"),
        ("Optimize many signatures", optimizing, "signatures", 100, "signatures"),
        ("Find a pattern", ["graft-cli", "matches", "--find", "MINIMUM(MAXIMUM(x, _), _)"], "masked", 5_000, "ops"),
        ("Quantize a deep graph", quantizing, "deep", 1_000, "ops"),
        ("Quantize a wide graph", quantizing, "wide", 1_000, "ops"),
    ):
        models = [bench.generated(kind, 10 * size), bench.generated(kind, size)]
        runs = [[bench.cost(program, *arguments, model).seconds for model in models] for _ in range(3)]
        large, small = (statistics.median(run[side] for run in runs) for side in (0, 1))
        yield Row(f"{work}: {10 * size:,} / {size:,} {unit}", large, small, seconds_text, 12)


def frames(bench: Bench) -> Iterator[Row]:
    figures = bench.window("frames", bench.transformer(500), bench.transformer(50_000))
    worst = max(figures["panning"], key=lambda times: times["large"] / times["small"])
    for work, times in (
        (f"A frame while panning, at the worst zoom ({100 * worst['zoom']:.3g}%)", worst),
        ("A frame while zooming", figures["zooming"]),
    ):
        yield Row(f"{work}: 50,000 / 500 ops", times["large"], times["small"], seconds_text, 2)


def rewrites(bench: Bench) -> Iterator[Row]:
    seconds = bench.window("rewrites", bench.transformer(10_000))
    for action in ("apply", "undo"):
        work = f"{action.capitalize()} one rewrite / open, at 10,000 ops"
        yield Row(work, seconds[action], seconds["open"], seconds_text, 0.1)


def large(bench: Bench) -> Iterator[Row]:
    """That benchmark also stands alone, so it prints sentences. Those without a goal go below the table."""
    report = bench.output("graft-large-model-benchmark", bench.scratch)
    for line in report.splitlines():
        if found := re.match(
            r"(.+): ([\d.]+) (s|MB) against ([\d.]+) \w+ (?:with|for) (.+), ratio .+goal ([\d.]+)", line
        ):
            work, figure, unit, baseline, other, bound = found.groups()
            factor, text_of = (1, seconds_text) if unit == "s" else (1e6, bytes_text)
            work = f"{work}: 3 GB of weights / {other}"
            yield Row(work, factor * float(figure), factor * float(baseline), text_of, float(bound))
        else:
            bench.notes.append(line)


def heap(bench: Bench) -> Iterator[Row]:
    light, heavy = (bench.window("heap", width) for width in (8, 512))
    weights = f"{bytes_text(heavy['weights'])} / {bytes_text(light['weights'])}"
    yield Row(f"Heap added by 1,000 steps: {weights} of weights", heavy["all"], light["all"], bytes_text, 1.1)
    yield Row("Heap added by 1,000 / 500 steps", heavy["all"], heavy["half"], bytes_text, 2.2)


def rules(bench: Bench) -> Iterator[Row]:
    """How much faster the default set makes the models that it changes. Each model's row goes below the table."""
    gains, margins = [], []
    for model in bench.models:
        optimizing = ("graft-cli", "optimize", model, "-o", bench.scratch / "out.tflite", "--no-verify", "--json")
        if not json.loads(bench.output(*optimizing))["steps"]:
            continue
        report = json.loads(bench.output(*optimizing, "--latency"))
        if not (latency := report.get("latency")):
            continue
        gains.append(latency["before_seconds"] / latency["after_seconds"])
        margins.append(gains[-1] + latency["noise"])
        ops = f"{report['before']['operators']:,} → {report['after']['operators']:,}"
        bench.notes.append(f"| `{model.stem}` | {ops} | {gains[-1]:.2f} ± {latency['noise']:.2f} |")
    if gains:
        work = f"Speed after the default rules, of {len(gains)} models"
        yield Row(f"{work}: the geometric mean", statistics.geometric_mean(gains), 1, "{:.2f}".format, 1.15, True)
        yield Row(f"{work}: the least, plus its noise", min(margins), 1, "{:.2f}".format, 1, True)


def accuracy(bench: Bench) -> Iterator[Row]:
    """On the classifiers among the models."""
    for model in bench.models:
        info = json.loads(bench.output("graft-cli", "info", model, "--json"))
        if [len(end["shape"] or ()) for end in info.get("inputs", []) + info.get("outputs", [])] != [4, 2]:
            continue
        (tensor,), costs = info["inputs"], []
        data, labels = bench.scratch / "data.npy", bench.scratch / "labels.npy"
        for count in (1000, 3000):
            shape = (count, *tensor["shape"][1:])
            np.save(data, np.random.default_rng(0).integers(0, 100, shape, np.uint8).astype(tensor["type"]))
            np.save(labels, np.zeros(count, np.int32))
            runs = [bench.cost("graft-cli", "evaluate", model, "--data", data, "--labels", labels) for _ in range(3)]
            costs.append(min(runs, key=lambda run: run.seconds))
        alone = 1000 * json.loads(bench.output("graft-cli", "profile", model, "--json"))["seconds"]
        work = f"Evaluate `{model.stem}`"
        yield Row(f"{work} on 1,000 samples / the runtime alone", costs[0].seconds, alone, seconds_text, 1.2)
        yield Row(f"{work}, memory: 3,000 / 1,000 samples", costs[1].peak_bytes, costs[0].peak_bytes, bytes_text, 1.1)


def onnx(bench: Bench) -> Iterator[Row]:
    """Against onnxslim, which checks nothing by default, and against a published .tflite whose name starts alike."""
    out = bench.scratch / "out"

    def seconds_of(*command: object) -> float:
        def once() -> float:
            start = time.perf_counter()
            subprocess.run([str(word) for word in command], check=True, capture_output=True)
            return time.perf_counter() - start

        return statistics.median(once() for _ in range(3))

    def nodes_in(path: str) -> int:
        return int(json.loads(bench.output("graft-cli", "info", path, "--json"))["operators"])

    for model in (model for model in bench.models if model.suffix == ".onnx"):
        theirs = seconds_of(Path(sys.executable).with_name("onnxslim"), model, f"{out}-slim.onnx")
        ours = seconds_of(bench.programs / "graft-cli", "optimize", model, "-o", f"{out}.onnx", "--no-verify")
        yield Row(f"Optimize `{model.name}`: onnxslim / Graft", theirs, ours, seconds_text, 10, is_floor=True)
        yield Row("Its nodes: Graft / onnxslim", nodes_in(f"{out}.onnx"), nodes_in(f"{out}-slim.onnx"), str, 1)
        for twin in (twin for twin in bench.models if twin.match(f"{model.stem}*.tflite")):
            results = [f"{out}-converted.tflite", f"{out}-published.tflite"]
            for source, result in zip((model, twin), results, strict=True):
                bench.output("graft-cli", "optimize", source, "-o", result)
            runs = [[bench.output("graft-cli", "profile", result, "--json") for result in results] for _ in range(5)]
            converted, published = (min(json.loads(run[side])["seconds"] for run in runs) for side in (0, 1))
            yield Row(f"Run `{model.stem}`: converted / published", converted, published, seconds_text, 1)


PARTS = (start, scale, million, render, growth, frames, rewrites, large, heap, rules, accuracy, onnx)
TABLE_PARTS = {part.__name__: part for part in PARTS}


def main() -> None:
    names = [*TABLE_PARTS, "layout"]
    parser = argparse.ArgumentParser(prog="packaging/dev bench", description=__doc__)
    parser.add_argument("models", metavar="MODEL", nargs="*", type=Path, help="for the parts that take real ones")
    parser.add_argument("--only", action="append", choices=names, help="run just this part; may be repeated")
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    chosen = arguments.only or names
    for model in arguments.models:
        if not model.is_file():
            parser.error(f"there is no file {model}")
    if "start" in chosen and not arguments.models:
        print("Name models to compare Graft with Netron on.", file=sys.stderr)

    if parts := [part for name, part in TABLE_PARTS.items() if name in chosen]:
        print("| Work | Figures | Ratio | Goal | Result |\n|---|---|---|---|---|", flush=True)
    # Beside the programs, since /tmp may be memory.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=arguments.programs.parent) as scratch:
        bench = Bench(arguments.programs, Path(scratch), arguments.models)
        for part in parts:
            for row in part(bench):
                print(row, flush=True)
        if "layout" in chosen:
            bench.notes.extend(bench.output("graft-layout-benchmark", *bench.models).splitlines())
    print("", *bench.notes, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except (RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
