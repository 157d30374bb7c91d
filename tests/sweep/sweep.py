"""Holds Graft's tables of the targets, and its lowering rules, against the real runtimes."""

import argparse
import hashlib
import multiprocessing
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import flatbuffers
import judges
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from forms import QUANTIZED, Form, Tensor, all_forms

# The kernels of these ops prescribe the scale and the int8 zero point of their results.
FIXED_RESULTS = {
    "LOGISTIC": (1 / 256, -128),
    "SOFTMAX": (1 / 256, -128),
    "TANH": (1 / 128, 0),
    "L2_NORMALIZATION": (1 / 128, 0),
    "LOG_SOFTMAX": (1 / 16, 127),
}


def file_of(form: Form, shapes: list[list[int]], are_shapes_known: bool = True) -> bytes:
    graph = schema.SubGraphT(tensors=[], inputs=[])
    model = schema.ModelT(version=3, subgraphs=[graph], buffers=[schema.BufferT()])

    def add(tensor: Tensor, zero: int = 0) -> int:
        made = schema.TensorT(name=f"t{len(graph.tensors):02}{' signed' * tensor.is_signed}", shape=list(tensor.shape))
        made.hasRank = are_shapes_known or tensor in form.inputs
        made.type = getattr(schema.TensorType, tensor.dtype.upper())
        scale = tensor.scale if tensor.scale is not None else 1 / 32 if tensor.dtype in QUANTIZED else 0
        if scale and tensor.dtype != "float32":
            offset = 128 if tensor.dtype == "uint8" and tensor.values is None else 0
            made.quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero + offset])
        if tensor.values is not None:
            made.buffer = len(model.buffers)
            model.buffers.append(schema.BufferT(data=np.frombuffer(tensor.values.tobytes(), np.uint8)))
        graph.tensors.append(made)
        return len(graph.tensors) - 1

    op = schema.OperatorT(inputs=[add(tensor) if tensor else -1 for tensor in form.inputs])
    given = [tensor for tensor in form.inputs if tensor]
    graph.inputs = [index for index, tensor in enumerate(given) if tensor.values is None]
    dtype, zero = form.dtype or given[0].dtype, 0
    scale = 0 if form.op == "CAST" else 1 / 2 if form.op.endswith(("CONV", "CONV_2D", "MATMUL", "CONNECTED")) else None
    if form.op in FIXED_RESULTS and dtype in QUANTIZED:
        scale, zero = (1 / 32768, 0) if dtype == "int16" else FIXED_RESULTS[form.op]
    types = [dtype, "int32"] if form.op == "TOPK_V2" else [dtype] * form.results
    results = [
        Tensor(shape, each, scale=scale if each in QUANTIZED else 0) for shape, each in zip(shapes, types, strict=True)
    ]
    graph.outputs = op.outputs = [add(result, zero) for result in results]
    if form.table:
        op.builtinOptionsType = getattr(schema.BuiltinOptions, f"{form.table}Options")
        op.builtinOptions = getattr(schema, f"{form.table}OptionsT")(**form.options)
    code = getattr(schema.BuiltinOperator, form.op)
    model.operatorCodes = [
        schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code, version=form.version)
    ]
    graph.operators = [op]
    builder = flatbuffers.Builder(1024)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def remembered(target: str, path: Path) -> str:
    """The GPU takes a second for each model, so verdicts are kept by content."""
    note = path.with_name(f"{target}-{hashlib.sha256(path.read_bytes()).hexdigest()}")
    if not note.exists():
        note.write_text(judges.verdict(target, path))
    return note.read_text()


def examine(options: argparse.Namespace, form: Form) -> list[tuple[str, str]]:
    """For each target, an outcome and what there is to say about it. None for a form that the CPU does not run."""
    path = options.folder / f"{re.sub(r'[^-0-9A-Za-z]+', '_', form.name)}.tflite"
    if not path.exists():
        path.write_bytes(file_of(form, [[]] * form.results, are_shapes_known=False))
        shapes, _ = judges.in_child(lambda: [result.shape for result in judges.on_cpu(path)[1]])
        path.write_bytes(file_of(form, shapes) if shapes else b"")
    outcomes = []
    for target in options.target if path.stat().st_size else []:
        real = remembered(target, path)
        said = subprocess.run([options.cli, "check", path, "--target", target], capture_output=True, text=True)
        if (said.returncode == 0) != (real == "runs"):
            outcomes.append(
                (f"{target}: the table is wrong", f"{form.name}: {real} ({said.stdout.splitlines()[0][:90]})")
            )
        elif real == "runs":
            outcomes.append((f"{target}: runs", ""))
        else:
            outcomes.append(lowered(options, target, form, path))
    return outcomes


def lowered(options: argparse.Namespace, target: str, form: Form, path: Path) -> tuple[str, str]:
    result = path.with_suffix(".lowered.tflite")
    done = subprocess.run(
        [options.cli, "optimize", path, "-o", result, "--target", target], capture_output=True, text=True
    )
    if done.returncode != 0:
        return f"{target}: the lowering is wrong", f"{form.name}: {done.stderr.strip()}"
    if subprocess.run([options.cli, "check", result, "--target", target], capture_output=True).returncode != 0:
        return f"{target}: refused", form.name if options.refused else ""
    real = remembered(target, result)
    return (f"{target}: cured", "") if real == "runs" else (f"{target}: the lowering is wrong", f"{form.name}: {real}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cli", type=Path)
    parser.add_argument("folder", type=Path, help="where models and verdicts are kept")
    parser.add_argument("--target", nargs="+", choices=["gpu", "micro"], default=["gpu", "micro"])
    parser.add_argument("--only", default="", help="a pattern for the names of forms, such as '^PAD '")
    parser.add_argument("--refused", action="store_true", help="also list what stays refused")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    # Unoptimized shaders compile much sooner on the software driver.
    os.environ.setdefault("GALLIVM_PERF", "nopt")
    found: dict[str, list[str]] = {}
    with multiprocessing.Pool() as pool:
        forms = [form for form in all_forms() if re.search(options.only, form.name)]
        for outcomes in pool.imap(partial(examine, options), forms, 4):
            for outcome, remark in outcomes:
                found.setdefault(outcome, []).append(remark)
    for outcome, remarks in sorted(found.items()):
        print(f"{outcome}: {len(remarks)}", *(f"  {remark}" for remark in remarks if remark), sep="\n")
    return any("wrong" in outcome for outcome in found)


if __name__ == "__main__":
    sys.exit(main())
