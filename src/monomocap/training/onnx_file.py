"""A trained network as one ONNX file, with float16 weights that keep their names so that training can go on."""

import copy
import json
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

from monomocap.core.errors import InputError
from monomocap.core.files import check_file, replacing
from monomocap.lift.lifter import NOTES_KEY
from monomocap.training.networks.base import Network

_STORED = ":stored"


def write_onnx(network: Network, path: Path, notes: dict[str, Any], like: Path | None = None) -> None:
    """Export a network for any number of scenes, people and frames. `notes` go into the file's metadata.

    Tracing takes as long as a short run does, so the graph of the file `like` serves if it notes the same network.
    """
    network = copy.deepcopy(network).cpu().eval()
    model = None if like is None else _read(like)
    if model is None or _architecture(_notes(model)) != _architecture(notes):
        model = _traced(network)
    weights = network.state_dict()
    for tensor in model.graph.initializer:
        if (name := tensor.name.removesuffix(_STORED)) in weights:
            values = weights[name].numpy().astype(helper.tensor_dtype_to_np_dtype(tensor.data_type))
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    described = {
        name: getattr(network, name) for name in ("input_joints", "output_joints", "window", "needs_every_joint")
    }
    helper.set_model_props(model, {NOTES_KEY: json.dumps(notes | described)})
    with replacing(path) as scratch:
        onnx.save(model, scratch)


def load_weights(network: Network, path: Path) -> None:
    """Set a network's weights from a file that `write_onnx` wrote."""
    stored = {tensor.name.removesuffix(_STORED): tensor for tensor in _read(path).graph.initializer}
    for name, weights in network.state_dict().items():
        if not weights.is_floating_point():
            continue
        if name not in stored or tuple(stored[name].dims) != weights.shape:
            raise InputError(f"{path}: holds another network than the recipe describes ({name} differs)")
        weights.copy_(torch.tensor(numpy_helper.to_array(stored[name])))


def _read(path: Path) -> onnx.ModelProto:
    check_file(path)
    try:
        return onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError as error:
        raise InputError(f"{path}: not an ONNX file") from error


def _notes(model: onnx.ModelProto) -> dict[str, Any]:
    return next((json.loads(entry.value) for entry in model.metadata_props if entry.key == NOTES_KEY), {})


def _architecture(notes: dict[str, Any]) -> list[Any]:
    return [notes.get("recipe", {}).get(key) for key in ("lifter", "network")]


def _traced(network: Network) -> onnx.ModelProto:
    frames = min(network.window, 11) if network.window > 1 else 11
    example = (torch.rand(2, 3, frames, len(network.input_joints), 3), torch.rand(2, frames).cumsum(1), torch.ones(2))
    free = torch.export.Dim.DYNAMIC
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            network,
            example,
            input_names=["rays", "times", "focal"],
            output_names=list(network(*example)),
            dynamic_shapes=({0: free, 1: free, 2: free}, {0: free, 1: free}, {0: free}),
            optimize=False,  # it would fold and rename the weights; onnxruntime optimises as it loads
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    _strip_provenance(model.graph)
    _store_as_float16(model.graph, set(network.state_dict()))
    return model


def _store_as_float16(graph: onnx.GraphProto, names: set[str]) -> None:
    casts = []
    for tensor in graph.initializer:
        values = numpy_helper.to_array(tensor)
        if tensor.name in names and values.dtype == np.float32 and np.abs(values).max() < np.finfo(np.float16).max:
            casts.append(helper.make_node("Cast", [tensor.name + _STORED], [tensor.name], to=onnx.TensorProto.FLOAT))
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), tensor.name + _STORED))
    nodes = [*casts, *graph.node]
    del graph.node[:]
    graph.node.extend(nodes)


def _strip_provenance(graph: onnx.GraphProto) -> None:
    """The exporter notes each node's stack trace, which is bulky and holds the paths of whoever trained."""
    del graph.value_info[:]
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        item.ClearField("metadata_props")
        item.ClearField("doc_string")
