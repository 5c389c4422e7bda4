"""Turns BlazePose's TensorFlow Lite files into ONNX, so that one runtime serves every network, on a GPU too."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
import tflite
from onnx import TensorProto, helper, numpy_helper

# TensorFlow Lite keeps an image's channels last, and ONNX first.
CHANNELS_FIRST, CHANNELS_LAST = (0, 3, 1, 2), (0, 2, 3, 1)
# Operators that only unpack stored weights.
UNPACKING = ("DEQUANTIZE", "DENSIFY")
OPSET, IR_VERSION = 17, 8
_NUMBERS = {tflite.TensorType.FLOAT32: "<f4", tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}
_INDICES = {
    tflite.SparseIndexVector.Int32Vector: tflite.Int32Vector,
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}
Table = TypeVar("Table", bound=Any)


def to_onnx(content: bytes, outputs: Sequence[str], levels: tuple[float, float]) -> bytes:
    """Convert the part of a model that the named outputs need.

    The result takes a (1, H, W, 3) `image` of bytes, which it scales to the `levels` of black and white. Outputs that
    are images have their channels first. Only the operators that BlazePose uses are known.
    """
    return _Converter(tflite.Model.GetRootAs(content)).model(outputs, levels)


class _Converter:
    def __init__(self, model: tflite.Model) -> None:
        self._model, self._graph = model, model.Subgraphs(0)
        operators = map(self._graph.Operators, range(self._graph.OperatorsLength()))
        self._makers = {operator.Outputs(0): operator for operator in operators}
        self._names: dict[int, str] = {}
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def model(self, outputs: Sequence[str], levels: tuple[float, float]) -> bytes:
        black, white = levels
        image = self._node("Cast", self._node("Transpose", "image", perm=CHANNELS_FIRST), to=TensorProto.FLOAT)
        image = self._node("Mul", image, np.float32((white - black) / 255))
        self._names[self._graph.Inputs(0)] = self._node("Add", image, np.float32(black))
        by_name = {self._graph.Tensors(index).Name().decode(): index for index in self._graph.OutputsAsNumpy().tolist()}
        for tensor in self._needed(by_name[name] for name in outputs):
            self._names[tensor] = self._computed(tensor, *self._makers[tensor].InputsAsNumpy().tolist())
        ends = [helper.make_tensor_value_info(self._names[by_name[name]], TensorProto.FLOAT, None) for name in outputs]
        start = helper.make_tensor_value_info("image", TensorProto.UINT8, self._shape(self._graph.Inputs(0)))
        graph = helper.make_graph(self._nodes, "blazepose", [start], ends, self._constants)
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION).SerializeToString()

    def _node(self, kind: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self._constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self._constants)}"))
            names.append(value if isinstance(value, str) else self._constants[-1].name)
        self._nodes.append(helper.make_node(kind, names, [name := f"n{len(self._nodes)}"], **attributes))
        return name

    def _kind(self, tensor: int) -> str | None:
        operator = self._makers.get(tensor)
        return operator and tflite.opcode2name(self._model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())

    def _shape(self, tensor: int) -> list[int]:
        return self._graph.Tensors(tensor).ShapeAsNumpy().tolist()

    def _options(self, tensor: int, kind: type[Table]) -> Table:
        return _as(kind, self._makers[tensor].BuiltinOptions())

    def _needed(self, outputs: Iterable[int]) -> list[int]:
        """Return, in the order of computing, the images that lead to the outputs."""
        needed = set(outputs)
        for tensor, operator in reversed(self._makers.items()):
            if tensor in needed:
                needed.update(operator.InputsAsNumpy().tolist())
        return [tensor for tensor in self._makers if tensor in needed and self._kind(tensor) not in UNPACKING]

    def _computed(self, tensor: int, first: int, *others: int) -> str:
        match kind := self._kind(tensor):
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                return self._convolved(tensor, first, *others)
            case "ADD":
                total = self._node("Add", self._names[first], self._names[others[0]])
                return self._activated(total, self._options(tensor, tflite.AddOptions))
            case "PAD":
                amounts = self._constant(others[0])[list(CHANNELS_FIRST)]
                return self._node("Pad", self._names[first], amounts.T.ravel().astype(np.int64))
            case "MAX_POOL_2D":
                return self._node("MaxPool", self._names[first], kernel_shape=(2, 2), strides=(2, 2))
            case "RESIZE_BILINEAR":
                return self._node("Resize", self._names[first], "", np.array([1, 1, 2, 2], "f"), mode="linear")
            case "DEPTH_TO_SPACE":
                return self._node("DepthToSpace", self._names[first], blocksize=2)
            case "LOGISTIC":
                return self._node("Sigmoid", self._names[first])
            case "RESHAPE":
                image = self._node("Transpose", self._names[first], perm=CHANNELS_LAST)
                return self._node("Reshape", image, np.array(self._shape(tensor), np.int64))
            case "CONCATENATION":
                return self._node("Concat", *(self._names[part] for part in (first, *others)), axis=1)
        raise NotImplementedError(kind)

    def _convolved(self, tensor: int, image: int, kernel: int, bias: int) -> str:
        depthwise = self._kind(tensor) == "DEPTHWISE_CONV_2D"
        options = self._options(tensor, tflite.DepthwiseConv2DOptions if depthwise else tflite.Conv2DOptions)
        weights = self._constant(kernel).astype(np.float32).transpose((3, 0, 1, 2) if depthwise else CHANNELS_FIRST)
        # Left out where there is none, so that onnxruntime can merge a Pad before it into the convolution.
        padding: dict[str, Any] = {"auto_pad": "SAME_UPPER"} if options.Padding() == tflite.Padding.SAME else {}
        inputs = self._names[image], weights, self._constant(bias).astype(np.float32)
        strides, groups = (options.StrideH(), options.StrideW()), len(weights) if depthwise else 1
        return self._activated(self._node("Conv", *inputs, strides=strides, group=groups, **padding), options)

    def _activated(self, value: str, options: Any) -> str:
        if options.FusedActivationFunction() == tflite.ActivationFunctionType.RELU6:
            return self._node("Clip", value, np.float32(0), np.float32(6))
        return value

    def _constant(self, index: int) -> np.ndarray:
        while self._kind(index) in UNPACKING:
            index = self._makers[index].Inputs(0)
        tensor, shape = self._graph.Tensors(index), self._shape(index)
        values = self._model.Buffers(tensor.Buffer()).DataAsNumpy().view(_NUMBERS[tensor.Type()])
        if tensor.Sparsity() is None:
            return values.reshape(shape)
        # Compressed rows, along the last axis.
        axis = tensor.Sparsity().DimMetadata(len(shape) - 1)
        starts = _as(_INDICES[axis.ArraySegmentsType()], axis.ArraySegments()).ValuesAsNumpy()
        columns = _as(_INDICES[axis.ArrayIndicesType()], axis.ArrayIndices()).ValuesAsNumpy()
        dense = np.zeros((len(starts) - 1, shape[-1]), values.dtype)
        dense[np.repeat(np.arange(len(dense)), np.diff(starts)), columns] = values
        return dense.reshape(shape)


def _as(kind: type[Table], union: Any) -> Table:
    table = kind()
    table.Init(union.Bytes, union.Pos)
    return table
