"""Compares Graft's 4-bit weights with those of ai-edge-quantizer, on the encoder of a published BERT model.

Needs numpy, tensorflow, ai-edge-quantizer, huggingface_hub, safetensors and tokenizers<1. It downloads the weights.
"""

import argparse
import io
import json
import subprocess
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from ai_edge_quantizer import qtyping, quantizer
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

Floats = NDArray[np.float32]

LENGTH = 64
CALIBRATED, TESTED = 72, 32


class Bert:
    def __init__(self, name: str) -> None:
        self.weights = load_file(hf_hub_download(name, "model.safetensors"))
        self.config = json.loads(Path(hf_hub_download(name, "config.json")).read_text())
        settings = json.loads(Path(hf_hub_download(name, "tokenizer.json")).read_text())
        self.tokenizer = Tokenizer.from_str(json.dumps({**settings, "truncation": None, "padding": None}))

    def embedded(self, text: str) -> Floats:
        """Runs of words from the text, as the encoder takes them."""
        ids = np.array(self.tokenizer.encode(text).ids)
        if len(ids) < (CALIBRATED + TESTED) * LENGTH:
            raise SystemExit(f"The text has {len(ids)} tokens, and {(CALIBRATED + TESTED) * LENGTH} are needed.")
        words, places, kinds = (
            self.weights[f"embeddings.{part}_embeddings.weight"] for part in ("word", "position", "token_type")
        )
        runs = words[ids[: (CALIBRATED + TESTED) * LENGTH].reshape(-1, LENGTH)] + places[:LENGTH] + kinds[0]
        return np.asarray(runs, np.float32)

    def dense(self, x: tf.Tensor, name: str) -> tf.Tensor:
        return tf.matmul(x, self.weights[f"{name}.weight"], transpose_b=True) + self.weights[f"{name}.bias"]

    def normalized(self, x: tf.Tensor, name: str) -> tf.Tensor:
        mean, variance = tf.nn.moments(x, [-1], keepdims=True)
        scale, offset = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return (x - mean) * tf.math.rsqrt(variance + 1e-12) * scale + offset

    def encoded(self, x: tf.Tensor) -> tf.Tensor:
        x = self.normalized(x[0], "embeddings")
        heads = (LENGTH, self.config["num_attention_heads"], -1)
        for layer in (f"encoder.layer.{number}" for number in range(self.config["num_hidden_layers"])):
            query, key, value = (
                tf.transpose(tf.reshape(self.dense(x, f"{layer}.attention.self.{part}"), heads), (1, 0, 2))
                for part in ("query", "key", "value")
            )
            shares = tf.nn.softmax(tf.matmul(query, key, transpose_b=True) / key.shape[-1] ** 0.5)
            seen = tf.reshape(tf.transpose(shares @ value, (1, 0, 2)), x.shape)
            x = self.normalized(x + self.dense(seen, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            inner = tf.nn.gelu(self.dense(x, f"{layer}.intermediate.dense"))
            x = self.normalized(x + self.dense(inner, f"{layer}.output.dense"), f"{layer}.output")
        return x

    def converted(self) -> bytes:
        module = tf.Module()
        module.run = tf.function(self.encoded, input_signature=[tf.TensorSpec((1, LENGTH, self.config["hidden_size"]))])
        return bytes(
            tf.lite.TFLiteConverter.from_concrete_functions([module.run.get_concrete_function()], module).convert()
        )


def outputs_of(model: Path, samples: Floats) -> Floats:
    interpreter = Interpreter(str(model))
    interpreter.allocate_tensors()
    results = []
    for sample in samples:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], sample[np.newaxis])
        interpreter.invoke()
        results.append(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))
    return np.stack(results)


def quantize_with_ai_edge(model: Path, output: Path, block: int, algorithm: str) -> None:
    tool = quantizer.Quantizer(str(model))
    granularity = qtyping.QuantGranularity[f"BLOCKWISE_{block}" if block else "CHANNELWISE"]
    tool.add_dynamic_config(".*", qtyping.TFLOperationName.FULLY_CONNECTED, 4, granularity, algorithm)
    with redirect_stdout(io.StringIO()):
        output.write_bytes(tool.quantize().quantized_model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft", metavar="GRAFT_CLI", type=Path)
    parser.add_argument("texts", metavar="TEXT", type=Path, nargs="+", help="English prose")
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments = parser.parse_args()
    bert = Bert(arguments.model)
    calibration, tested = np.split(bert.embedded("\n".join(path.read_text() for path in arguments.texts)), [CALIBRATED])
    print("| Scales | Quantizer | kB | dB |\n|---|---|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        model, output, samples = (Path(folder, name) for name in ("float.tflite", "int4.tflite", "samples.npy"))
        model.write_bytes(bert.converted())
        np.save(samples, calibration)
        wanted = outputs_of(model, tested)

        def report(block: int, name: str) -> None:
            decibels = 20 * np.log10(np.linalg.norm(wanted) / np.linalg.norm(wanted - outputs_of(output, tested)))
            scales = f"Blocks of {block}" if block else "By channel"
            print(f"| {scales} | {name} | {output.stat().st_size / 1000:,.0f} | {decibels:.1f} |", flush=True)

        for block in (0, 32):
            command = [
                arguments.graft,
                "quantize",
                model,
                "-o",
                output,
                "--mode",
                "int4",
                "--strict",
                "--block",
                str(block),
            ]
            for name, flags in (("Graft", ["--data", str(samples)]), ("Graft, with no data", [])):
                subprocess.run([*command, *flags], check=True, capture_output=True)
                report(block, name)
            for algorithm in ("min_max_uniform_quantize", "OCTAV"):
                quantize_with_ai_edge(model, output, block, algorithm)
                report(block, f"ai-edge-quantizer, `{algorithm}`")


if __name__ == "__main__":
    main()
