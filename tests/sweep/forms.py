"""One-op models: every op over its types, ranks and settings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

TYPES = ("float32", "int8", "uint8", "int16", "int32", "int64", "bool")
QUANTIZED = ("int8", "uint8", "int16")
RANKS = range(7)
NEWEST_VERSION = 14
IMAGE = (1, 4, 6, 8)


@dataclass(eq=False)
class Tensor:
    """An input of the model, or with `values` a constant. Narrow integers get a scale."""

    shape: Sequence[int]
    dtype: str = "float32"
    values: Any = None
    scale: float | None = None
    is_signed: bool = False


@dataclass
class Form:
    op: str
    label: str
    inputs: Sequence[Tensor | None]
    table: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    dtype: str | None = None
    results: int = 1
    version: int = 1

    @property
    def name(self) -> str:
        return f"{self.op} {self.label}"


def ints(values: Any, dtype: str = "int32") -> Tensor:
    return Tensor(np.shape(values), dtype, np.asarray(values, dtype))


def weights(shape: Sequence[int], dtype: str = "float32", scale: float | None = None) -> Tensor:
    random = np.random.default_rng(1)
    values = random.uniform(0.2, 1, shape) if dtype.startswith("float") else random.integers(1, 30, shape)
    return Tensor(shape, dtype, np.asarray(values, dtype), scale)


def shape_of(rank: int) -> tuple[int, ...]:
    return (2, 3, 2, 3, 4, 6)[6 - rank :]


def subjects(ranks: Sequence[int] = RANKS) -> Iterator[tuple[str, Tensor]]:
    """Floats at each rank, and each other type at one."""
    for rank in ranks:
        yield f"float32 rank {rank}", Tensor(shape_of(rank))
    for dtype in TYPES[1:]:
        yield f"{dtype} rank 4", Tensor(shape_of(4), dtype)


def elementwise() -> Iterator[Form]:
    unary = (
        "ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH LOG LOGICAL_NOT LOGISTIC NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 "
        "ROUND RSQRT SIGN SIN SQRT SQUARE TANH ZEROS_LIKE"
    )
    for op in unary.split():
        yield from (Form(op, label, [x]) for label, x in subjects((0, 1, 4, 5, 6)))
    for label, x in subjects():
        yield Form("LEAKY_RELU", label, [x], "LeakyRelu", {"alpha": 0.2})
        yield Form("SOFTMAX", label, [x], "Softmax", {"beta": 1.0})
        yield Form("L2_NORMALIZATION", label, [x], "L2Norm")
        yield Form("PRELU", label, [x, weights(x.shape[-1:], x.dtype)])
        yield Form("ADD_N", label, [x, x])
        if x.shape:
            yield Form("LOG_SOFTMAX", label, [x])
        yield Form("CUMSUM", label, [x, ints(len(x.shape) - 1)], "Cumsum")
        for op in ("SELECT", "SELECT_V2"):
            yield Form(op, label, [Tensor(x.shape, "bool"), x, x], dtype=x.dtype)
    x = Tensor(IMAGE)
    yield Form("GELU", "approximate", [x], "Gelu", {"approximate": True})
    yield Form("SOFTMAX", "beta 2", [x], "Softmax", {"beta": 2.0})
    yield Form("ADD_N", "three", [x, x, x])
    yield Form("PRELU", "full slopes", [x, weights(IMAGE[1:])])
    yield Form("PRELU", "1x1 slopes", [x, weights((1, 1, 8))])
    yield Form("PRELU", "one slope", [x, weights(())])
    yield Form("PRELU", "computed slopes", [x, Tensor((8,))])
    yield Form("CUMSUM", "exclusive", [x, ints(1)], "Cumsum", {"exclusive": True})
    yield Form("CUMSUM", "reverse", [x, ints(1)], "Cumsum", {"reverse": True})
    for op in ("SELECT", "SELECT_V2"):
        yield Form(op, "constant branch", [Tensor(IMAGE, "bool"), x, weights(IMAGE)], dtype="float32")
    yield Form("SELECT_V2", "scalar branch", [Tensor(IMAGE, "bool"), x, weights(())], dtype="float32")
    yield Form("SELECT_V2", "broadcast condition", [Tensor((1, 1, 6, 1), "bool"), x, x], dtype="float32")
    yield Form("SELECT_V2", "constant condition", [ints([1, 0] * 4, "bool"), x, x], dtype="float32")
    for source in TYPES:
        for target in TYPES:
            yield Form("CAST", f"{source} to {target}", [Tensor(IMAGE, source, scale=0)], dtype=target)
    for dtype in QUANTIZED:
        yield Form("QUANTIZE", f"to {dtype}", [x], dtype=dtype)
        yield Form("DEQUANTIZE", dtype, [Tensor(IMAGE, dtype)], dtype="float32")
        for other in QUANTIZED:
            yield Form("QUANTIZE", f"{other} to {dtype}", [Tensor(IMAGE, other)], dtype=dtype)
    yield Form("FAKE_QUANT", "float32", [x], "FakeQuant", {"min": 0.0, "max": 1.0, "numBits": 8})


def binary() -> Iterator[Form]:
    tests = "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL"
    others = "MAXIMUM MINIMUM POW SQUARED_DIFFERENCE FLOOR_DIV FLOOR_MOD LOGICAL_AND LOGICAL_OR ATAN2"
    for op in f"ADD SUB MUL DIV {others} {tests}".split():
        table = op.title() if op in ("ADD", "SUB", "MUL", "DIV") else ""
        dtype = "bool" if op in tests.split() else None
        for label, x in subjects((0, 1, 4, 5, 6)):
            yield Form(op, label, [x, x], table, {"potScaleInt16": False} if op in ("ADD", "SUB") else {}, dtype)
        pairs: list[tuple[Sequence[int], Sequence[int]]] = []
        pairs += [(IMAGE, ()), (IMAGE, (8,)), (IMAGE, (6, 8)), (IMAGE, (4, 1, 1)), ((2, 4, 6, 8), (4, 6, 8))]
        pairs += [((4, 6, 8), (6, 8)), ((4, 6, 8), (6, 1)), ((4, 1), (1, 8)), ((6, 8), (8,)), ((8,), IMAGE)]
        pairs += [
            ((1, 6, 1), (8,)),
            ((1, 6, 1), (1, 6, 8)),
            ((4, 1, 8), (1, 4, 1, 8)),
            ((1, 1, 1, 8), IMAGE),
            ((1,), IMAGE),
        ]
        pairs += [(IMAGE, (1,)), ((1, 8), (6, 8)), ((6, 8), (1, 6, 8)), ((1, 6, 8), (4, 6, 8)), ((4, 6, 8), (1, 1, 8))]
        pairs += [((6, 8), (6, 1)), ((6, 1), (4, 6, 8)), ((8,), (6, 8)), ((8,), (1, 8)), ((), (8,)), ((4, 6, 8), (8,))]
        pairs += [(shape, shape) for shape in ((6, 8), (4, 6, 8), (2, 4, 6, 8))] + [
            (IMAGE, (2, 4, 6, 8)),
            ((2, 4, 6, 8), (2, 1, 1, 8)),
        ]

        for one, other in pairs if op in ("ADD", "SUB", "MUL") else pairs[:2]:
            yield Form(op, f"{one} with {other}", [Tensor(one), Tensor(other)], table, dtype=dtype)
            yield Form(op, f"{one} with constant {other}", [Tensor(one), weights(other)], table, dtype=dtype)
        yield Form(op, "constant list first", [weights((8,)), Tensor((2, 6, 8))], table, dtype=dtype)
        yield Form(op, "constant first", [weights(()), Tensor(IMAGE)], table, dtype=dtype)
        yield Form(op, "rank 0 with constant", [Tensor(()), weights(())], table, dtype=dtype)


def negative_inputs() -> Iterator[Form]:
    x = Tensor(IMAGE, is_signed=True)
    for power in (-2, -1, 0, 1, 2, 3, 7):
        yield Form("POW", f"signed to {power}", [x, ints(power, "float32")])
    for op in "ABS CEIL ELU FLOOR GELU HARD_SWISH RELU_0_TO_1 RELU_N1_TO_1 ROUND SIGN".split():
        yield Form(op, "signed", [x])
    for op in ("FLOOR_DIV", "FLOOR_MOD", "ATAN2"):
        yield Form(op, "signed", [x, x])
    for slope in (-0.8, 0.2, 2.0):
        yield Form("LEAKY_RELU", f"signed by {slope}", [x], "LeakyRelu", {"alpha": slope})
    yield Form("PRELU", "signed", [x, weights((8,))])
    yield Form("PRELU", "signed rank 3", [Tensor((4, 6, 8), is_signed=True), weights((6, 8))])
    yield Form("PRELU", "signed rank 2", [Tensor((6, 8), is_signed=True), weights((8,))])
    yield Form("PRELU", "signed by row", [x, weights((4, 1, 1))])
    yield Form("PRELU", "signed by rank 4", [x, weights((1, 1, 1, 8))])


def reductions() -> Iterator[Form]:
    for op in "SUM MEAN REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ANY REDUCE_ALL".split():
        for label, x in subjects(range(1, 7)):
            yield Form(op, label, [x, ints([len(x.shape) - 1])], "Reducer", {"keepDims": True})
        for axes in ([1, 2], [0], [3], [0, 1, 2, 3]):
            x = Tensor(shape_of(4), "bool" if op in ("REDUCE_ANY", "REDUCE_ALL") else "float32")
            yield Form(op, f"dropping {axes}", [x, ints(axes)], "Reducer")
    for op, table in (("ARG_MAX", "ArgMax"), ("ARG_MIN", "ArgMin")):
        for label, x in subjects(range(1, 7)):
            yield Form(op, label, [x, ints(len(x.shape) - 1)], table, {"outputType": 2}, "int32")
        yield Form(op, "axis 1", [Tensor(IMAGE), ints(1)], table, {"outputType": 2}, "int32")
        yield Form(op, "to int64", [Tensor(IMAGE), ints(3)], table, {"outputType": 4}, "int64")


def movement() -> Iterator[Form]:
    for label, x in subjects(range(1, 7)):
        shape, rank = list(x.shape), len(x.shape)
        zeros, ones, last = [0] * rank, [1] * rank, rank - 1
        yield Form("RESHAPE", label, [x, ints([int(np.prod(shape))])])
        yield Form("EXPAND_DIMS", label, [Tensor(shape[1:], x.dtype), ints(0)])
        yield Form("SQUEEZE", label, [Tensor([1, *shape[1:]], x.dtype)], "Squeeze")
        yield Form("TRANSPOSE", label, [x, ints(list(range(rank))[::-1])])
        yield Form("TILE", label, [x, ints([*ones[1:], 2])])
        yield Form("BROADCAST_TO", label, [Tensor([*shape[:-1], 1], x.dtype), ints(shape)], version=2)
        yield Form("REVERSE_V2", label, [x, ints([last])])
        yield Form("SLICE", label, [x, ints([*zeros[1:], 1]), ints([*shape[:-1], 2])])
        yield Form("STRIDED_SLICE", label, [x, ints(zeros), ints(shape), ints([*ones[1:], 2])], "StridedSlice")
        yield Form("CONCATENATION", label, [x, x], "Concatenation", {"axis": last})
        yield Form("PACK", label, [Tensor(shape[1:], x.dtype)] * 2, "Pack", {"valuesCount": 2, "axis": last})
        yield Form("UNPACK", label, [x], "Unpack", {"num": 6, "axis": last}, results=6)
        yield Form("SPLIT", label, [ints(last), x], "Split", {"numSplits": 2}, x.dtype, 2)
        yield Form("SPLIT_V", label, [x, ints([2, 4]), ints(last)], "SplitV", {"numSplits": 2}, results=2)
        amounts = ints([[0, 0]] * last + [[1, 2]])
        yield Form("PAD", label, [x, amounts])
        yield Form("PADV2", label, [x, amounts, weights((), x.dtype)])
        yield Form("MIRROR_PAD", label, [x, amounts], "MirrorPad")
        yield Form("GATHER", label, [x, ints([4, 1, 2])], "Gather", {"axis": last})
        yield Form("GATHER_ND", label, [x, ints([[1], [0]])])
        yield Form("DYNAMIC_UPDATE_SLICE", label, [x, Tensor([*shape[:-1], 1], x.dtype), ints([*zeros[1:], 2])])
        yield Form("TOPK_V2", label, [x, ints(2)], results=2)
        yield Form("SHAPE", label, [x], "Shape", {"outType": 2}, "int32")
    for rank in range(1, 5):
        yield Form("ONE_HOT", f"rank {rank}", one_hot(shape_of(rank)), "OneHot", {"axis": -1}, "float32")
    yield Form("ONE_HOT", "one column", one_hot((4, 1)), "OneHot", {"axis": -1}, "float32")
    yield Form("ONE_HOT", "axis 0", one_hot((6,)), "OneHot", {"axis": 0}, "float32")


def one_hot(shape: Sequence[int]) -> list[Tensor]:
    return [Tensor(shape, "int32"), ints(5), ints(1, "float32"), ints(0, "float32")]


def movement_settings() -> Iterator[Form]:
    x = Tensor(shape_of(4))
    whole = [x, ints([0, 1, 0, 0]), ints([2, 2, 4, 6]), ints([1, 1, 1, 1])]
    for mask in ("shrinkAxisMask", "newAxisMask", "ellipsisMask", "beginMask", "endMask"):
        yield Form("STRIDED_SLICE", mask, whole, "StridedSlice", {mask: 2})
    backwards = [x, ints([0, 0, 0, 5]), ints([2, 3, 4, 0]), ints([1, 1, 1, -1])]
    yield Form("STRIDED_SLICE", "backwards", backwards, "StridedSlice")
    yield Form("STRIDED_SLICE", "two axes given", [x, ints([0, 1]), ints([2, 3]), ints([1, 1])], "StridedSlice")
    yield Form("STRIDED_SLICE", "from the end", [x, ints([0, 0, -3, 0]), ints([2, 3, -1, 6]), whole[3]], "StridedSlice")
    yield Form("SLICE", "to the end", [x, ints([0, 1, 0, 0]), ints([-1] * 4)])
    yield Form("SLICE", "int64", [x, ints([0, 1, 0, 0], "int64"), ints([2, 1, 4, 6], "int64")])
    yield Form("PAD", "int64", [x, ints([[0, 0], [1, 1], [1, 1], [0, 0]], "int64")])
    for shape in ((1, 4, 8), (3, 4, 8), (1, 1, 8)):
        for axis in range(3):
            amounts = ints([[1, 2] if each == axis and shape[axis] > 2 else [0, 0] for each in range(3)])
            yield Form("PAD", f"{shape} axis {axis}", [Tensor(shape), amounts])
            yield Form("REVERSE_V2", f"{shape} axis {axis}", [Tensor(shape), ints([axis])])
    yield Form("TOPK_V2", "of 8", [Tensor((2, 8)), ints(2)], results=2)
    yield Form("DYNAMIC_UPDATE_SLICE", "computed", [Tensor((4, 6, 6, 8)), Tensor((1, 2, 2, 4)), Tensor((4,), "int32")])
    yield Form("GATHER", "one in a list", [x, ints([1])], "Gather", {"axis": 1})
    yield Form("TRANSPOSE", "windows", [Tensor((1, 2, 3, 2, 3, 4)), ints([0, 1, 3, 2, 4, 5])])
    yield Form("PAD", "a batch of one", [Tensor(IMAGE), ints([[0, 1], [0, 0], [0, 0], [0, 0]])])
    yield Form("PAD", "one channel", [Tensor((1, 4, 6, 1)), ints([[0, 0], [0, 0], [0, 0], [0, 1]])])
    yield Form("PAD", "batch", [x, ints([[1, 1], [0, 0], [0, 0], [0, 0]])])
    yield Form("MIRROR_PAD", "symmetric", [x, ints([[0, 0], [1, 1], [1, 1], [0, 0]])], "MirrorPad", {"mode": 1})
    yield Form("TILE", "int64", [x, ints([1, 2, 1, 1], "int64")])
    yield Form("REVERSE_V2", "two axes", [x, ints([1, 2])])
    yield Form("BROADCAST_TO", "higher rank", [Tensor((4, 6)), ints(shape_of(4))], version=2)
    for axis in range(4):
        yield Form("CONCATENATION", f"axis {axis}", [x, x], "Concatenation", {"axis": axis})
        yield Form("GATHER", f"axis {axis}", [x, ints([1, 0, 1])], "Gather", {"axis": axis})
        yield Form("REVERSE_V2", f"axis {axis}", [x, ints([axis])])
        yield Form("PACK", f"axis {axis}", [Tensor((3, 4, 6))] * 2, "Pack", {"valuesCount": 2, "axis": axis})
        yield Form("UNPACK", f"axis {axis}", [x], "Unpack", {"num": x.shape[axis], "axis": axis}, results=x.shape[axis])
    for count in (1, 10, 11, 40):
        yield Form("CONCATENATION", f"of {count}", [Tensor((1, 2))] * count, "Concatenation", {"axis": 1})
        yield Form("PACK", f"of {count}", [Tensor((1, 2))] * count, "Pack", {"valuesCount": count, "axis": 1})
    yield Form("CONCATENATION", "with a constant", [x, weights(x.shape)], "Concatenation", {"axis": 1})
    yield Form("PACK", "with a constant", [Tensor((4, 6)), weights((4, 6))], "Pack", {"valuesCount": 2})
    picks = {"one index": ints(1), "a table": ints([[1, 0], [2, 1]]), "int64": ints([1, 0], "int64")}
    picks |= {"computed": Tensor((5,), "int32"), "a computed table": Tensor((2, 5), "int32")}
    for label, indices in picks.items():
        yield Form("GATHER", label, [Tensor((3, 4, 6)), indices], "Gather", {"axis": 1})
    yield Form("GATHER", "from weights", [weights((5, 8)), Tensor((3,), "int32")], "Gather")
    yield Form("GATHER", "a table from weights", [weights((5, 8)), Tensor((1, 3), "int32")], "Gather")
    yield Form("GATHER_ND", "from weights", [weights((5, 8)), Tensor((3, 1), "int32")])
    yield Form("GATHER_ND", "two axes", [x, ints([[1, 2], [0, 1]])])
    yield Form("EMBEDDING_LOOKUP", "float32", [Tensor((3,), "int32"), weights((5, 8))], dtype="float32")
    for order in ([0, 3, 1, 2], [0, 2, 1, 3], [1, 0, 2, 3]):
        yield Form("TRANSPOSE", str(order), [x, ints(order)])
    for target in ((1, 3, 2, 4, 6), (3, 1, 2, 4, 6), (1, 1, 3, 2, 4, 6)):
        yield Form("RESHAPE", f"to {target}", [x, ints(target)])


def images() -> Iterator[Form]:
    step = {"strideH": 1, "strideW": 1}
    for dtype in TYPES[:4]:
        x, small = Tensor(IMAGE, dtype), "int8" if dtype == "int16" else dtype
        bias = weights((8,), {"float32": "float32", "int16": "int64"}.get(dtype, "int32"), 1 / 1024)
        yield Form("CONV_2D", dtype, [x, weights((8, 3, 3, 8), small), bias], "Conv2D", step)
        depthwise = {**step, "depthMultiplier": 1}
        yield Form("DEPTHWISE_CONV_2D", dtype, [x, weights((1, 3, 3, 8), small), bias], "DepthwiseConv2D", depthwise)
        grown = [ints([1, 8, 12, 8]), weights((8, 2, 2, 8), small), x, bias]
        yield Form("TRANSPOSE_CONV", dtype, grown, "TransposeConv", {"strideH": 2, "strideW": 2}, dtype, version=3)
        yield Form("FULLY_CONNECTED", dtype, [Tensor((2, 8), dtype), weights((8, 8), small), bias], "FullyConnected")
        yield Form("BATCH_MATMUL", dtype, [x, Tensor((1, 4, 8, 3), dtype)], "BatchMatMul")
        for op in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"):
            yield Form(op, dtype, [x], "Pool2D", {**step, "filterHeight": 2, "filterWidth": 2})
        yield Form("RESIZE_BILINEAR", dtype, [x, ints([8, 12])], "ResizeBilinear")
        yield Form("RESIZE_NEAREST_NEIGHBOR", dtype, [x, ints([8, 12])], "ResizeNearestNeighbor")
        yield Form("SPACE_TO_DEPTH", dtype, [x], "SpaceToDepth", {"blockSize": 2})
        yield Form("DEPTH_TO_SPACE", dtype, [x], "DepthToSpace", {"blockSize": 2})
        yield Form("SPACE_TO_BATCH_ND", dtype, [x, ints([2, 2]), ints([[0, 0], [0, 0]])])
        yield Form("BATCH_TO_SPACE_ND", dtype, [Tensor((4, 2, 3, 8), dtype), ints([2, 2]), ints([[0, 0], [0, 0]])])
    x, bias = Tensor(IMAGE), weights((8,))
    for label, kernel in (("hybrid", weights((8, 3, 3, 8), "int8")), ("computed filter", Tensor((8, 3, 3, 8)))):
        yield Form("CONV_2D", label, [x, kernel, bias], "Conv2D", step)
    yield Form("CONV_2D", "grouped", [x, weights((8, 3, 3, 4)), bias], "Conv2D", step)
    yield Form("CONV_2D", "dilated", [x, weights((8, 3, 3, 8)), bias], "Conv2D", {**step, "dilationHFactor": 2})
    yield Form("CONV_2D", "batch 2", [Tensor((2, 4, 6, 8)), weights((8, 3, 3, 8)), bias], "Conv2D", step)
    yield Form("CONV_2D", "computed bias", [x, weights((8, 3, 3, 8)), Tensor((8,))], "Conv2D", step)
    twice = [Tensor((1, 4, 6, 4)), weights((1, 3, 3, 8)), bias]
    yield Form("DEPTHWISE_CONV_2D", "multiplier 2", twice, "DepthwiseConv2D", {**step, "depthMultiplier": 2})
    video = [Tensor((1, 3, *IMAGE[1:])), weights((2, 3, 3, 8, 8)), bias]
    yield Form("CONV_3D", "float32", video, "Conv3D", {**step, "strideD": 1})
    yield Form("LOCAL_RESPONSE_NORMALIZATION", "float32", [x], "LocalResponseNormalization", {"radius": 1, "bias": 1.0})
    layer = [weights((8, 6)), bias]
    for rank in range(1, 6):
        for keeps in (False, True):
            options = {"keepNumDims": keeps}
            yield Form(
                "FULLY_CONNECTED", f"rank {rank} {options}", [Tensor(shape_of(rank)), *layer], "FullyConnected", options
            )
    for shape in ((1, 3, 6), (2, 3, 6), (1, 1, 1, 6), (1, 2, 3, 6)):
        for dtype in ("int8", "float32"):
            for keeps in (False, True):
                inputs = [Tensor(shape, dtype), weights((8, 6), "int8"), None]
                yield Form(
                    "FULLY_CONNECTED",
                    f"{dtype} {shape} by int8 {keeps}",
                    inputs,
                    "FullyConnected",
                    {"keepNumDims": keeps},
                )
    cases: dict[str, Sequence[Tensor | None]] = {
        "hybrid": [Tensor((2, 6)), weights((8, 6), "int8"), bias],
        "computed weights": [Tensor((2, 6)), Tensor((8, 6)), bias],
        "constant input": [weights((2, 6)), Tensor((8, 6)), bias],
        "computed int8 weights": [Tensor((2, 6), "int8"), Tensor((8, 6), "int8"), None],
        "computed weights and no bias": [Tensor((2, 6)), Tensor((8, 6)), None],
        "computed weights at rank 3": [Tensor((2, 3, 6)), Tensor((8, 6)), None],
        "computed weights at rank 4": [Tensor((2, 3, 2, 6)), Tensor((8, 6)), None],
        "flattening an image": [Tensor((1, 1, 2, 3)), *layer],
        "flattening to rows": [Tensor((1, 12)), *layer],
        "flattening": [Tensor((2, 2, 3)), *layer],
    }
    for label, operands in cases.items():
        yield Form("FULLY_CONNECTED", label, operands, "FullyConnected")
    for one, other in [((*shape_of(rank)[:-2], 4, 6), (*shape_of(rank)[:-2], 6, 5)) for rank in range(2, 6)] + [
        ((3, 4, 6), (6, 5)),
        ((1, 1, 4, 6), (6, 5)),
        ((4, 6), (3, 6, 5)),
        ((3, 4, 6), (1, 6, 5)),
        ((1, 3, 4, 6), (3, 6, 5)),
        ((2, 3, 4, 6), (2, 1, 6, 5)),
        ((1, 3, 4, 6), (1, 1, 6, 5)),
    ]:
        yield Form("BATCH_MATMUL", f"{one} by {other}", [Tensor(one), Tensor(other)], "BatchMatMul")
        yield Form("BATCH_MATMUL", f"{one} by constant {other}", [Tensor(one), weights(other)], "BatchMatMul")
    yield Form("BATCH_MATMUL", "constant first", [weights((1, 3, 4, 6)), Tensor((1, 3, 6, 5))], "BatchMatMul")
    for side in ("adjX", "adjY"):
        yield Form("BATCH_MATMUL", side, [Tensor((1, 3, 4, 4))] * 2, "BatchMatMul", {side: True})
        yield Form(
            "BATCH_MATMUL", f"{side} by constant", [Tensor((1, 3, 4, 4)), weights((4, 4))], "BatchMatMul", {side: True}
        )


def all_forms() -> list[Form]:
    forms = [
        form
        for some in (elementwise, binary, negative_inputs, reductions, movement, movement_settings, images)
        for form in some()
    ]
    # Each op once more in every version. Those that the CPU does not have drop out.
    usual = {
        form.op: form for form in reversed(forms) if form.label in ("float32 rank 4", "float32", "int8", "to int8")
    }
    versions = range(2, NEWEST_VERSION + 1)
    return forms + [replace(form, label=f"version {n}", version=n) for form in usual.values() for n in versions]
