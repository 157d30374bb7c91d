"""What the real runtimes make of a model. Each question is asked in a forked child, since a runtime may abort."""

import json
import os
import re
import signal
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.compiled_model import CompiledModel, GpuOptions, HardwareAccelerator, Options
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_micro.python.tflite_micro import runtime

Arrays = list[np.ndarray]


def in_child(work: Callable[[], Any]) -> tuple[Any, str]:
    """The result, or None if there was none, and what the child logged."""
    with tempfile.TemporaryFile() as log, tempfile.TemporaryFile("w+") as result:
        child = os.fork()
        if child == 0:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            signal.alarm(120)
            try:
                json.dump(work(), result)
                result.flush()
            except Exception as error:  # Any refusal is a verdict.
                os.write(2, f"{error}\n".encode())
            os._exit(0)
        os.waitpid(child, 0)
        log.seek(0)
        result.seek(0)
        return json.loads(result.read() or "null"), log.read().decode(errors="replace")


def on_cpu(path: Path) -> tuple[Arrays, Arrays, list[float]]:
    """Seeded inputs, the outputs for them, and how far another runtime may be from each."""
    interpreter = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    interpreter.allocate_tensors()
    random, inputs = np.random.default_rng(0), []
    for details in interpreter.get_input_details():
        dtype, shape = np.dtype(details["dtype"]), details["shape"]
        if dtype.kind == "f":
            values = random.uniform(-2 if details["name"].endswith("signed") else 0.3, 2, shape)

        elif details["quantization"][0]:
            values = np.round(random.uniform(0.3, 2, shape) / details["quantization"][0]) + details["quantization"][1]
        else:
            values = random.integers(0 if dtype.kind == "b" else 1, 2 if dtype.kind == "b" else 4, shape)
        inputs.append(np.asarray(values, dtype))
        interpreter.set_tensor(details["index"], inputs[-1])
    interpreter.invoke()
    results = [(interpreter.get_tensor(each["index"]), each) for each in interpreter.get_output_details()]
    slack = [
        0.02 * np.abs(result.astype(float)).max(initial=0) + (3 if each["quantization"][0] else 0)
        for result, each in results
    ]
    return inputs, [result for result, _ in results], slack


def on_gpu(path: Path, inputs: Arrays, expected: Arrays) -> Arrays:
    options = Options(HardwareAccelerator.GPU, gpu_options=GpuOptions(enforce_f32=True))
    model = CompiledModel.from_file(str(path), options=options)
    given, taken = model.create_input_buffers(0), model.create_output_buffers(0)
    for buffer, values in zip(given, inputs, strict=True):
        buffer.write(values.reshape(-1))
    model.run_by_index(0, given, taken)
    return [np.asarray(buffer.read(like.size, like.dtype.type)) for buffer, like in zip(taken, expected, strict=True)]


def on_micro(path: Path, inputs: Arrays, expected: Arrays) -> Arrays:
    interpreter = runtime.Interpreter.from_bytes(path.read_bytes(), arena_size=1 << 22)
    for index, values in enumerate(inputs):
        interpreter.set_input(values, index)
    interpreter.invoke()
    return [interpreter.get_output(index) for index in range(len(expected))]


def verdict(target: str, path: Path) -> str:
    """ "runs", "wrong", or the runtime's reason for refusing it."""

    def compare() -> str:
        inputs, expected, slack = on_cpu(path)
        results = {"gpu": on_gpu, "micro": on_micro}[target](path, inputs, expected)
        agrees = all(
            np.allclose(got.astype(float).ravel(), wanted.astype(float).ravel(), 0, allowed, equal_nan=True)
            for got, wanted, allowed in zip(results, expected, slack, strict=True)
        )
        return "runs" if agrees else "wrong"

    answer, log = in_child(compare)
    if "Failed to initialize WebGPU environment" in log:
        raise SystemExit("There is no usable Vulkan driver. Point VK_ICD_FILENAMES at one.")
    if answer:
        return str(answer)
    listed = re.search(r"not supported by GPU delegate:\n(.*)", log)
    remarks = [line for line in log.splitlines() if target == "micro" or re.match(r"[EF]\d{4}|ERROR: \w", line)]
    return listed[1] if listed else " | ".join(line[-110:] for line in remarks[:2]) or "it crashes"
