"""ONNX files, run by ONNX Runtime."""

from __future__ import annotations

from typing import IO, Any

import numpy as np
import pandas as pd

from .base import Adapter, register
from .seen import Seen, by_input, split_points

_TYPES = {
    "float": np.float32,
    "double": np.float64,
    "int64": np.int64,
    "int32": np.int32,
    "bool": bool,
}


class OnnxModel:
    """A graph and its session. Either one input holds all columns, or each column is an input."""

    saved_as = "onnxruntime"

    def __init__(self, content: bytes) -> None:
        import onnx
        import onnxruntime

        self.graph = onnx.load_model_from_string(content).graph
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])

    def predict(self, rows: Any) -> Any:
        inputs, frame = self.session.get_inputs(), pd.DataFrame(rows)
        given = {}
        for place, wanted in enumerate(inputs):
            values = frame.iloc[:, [place]] if inputs[1:] else frame
            dtype = _TYPES.get(wanted.type[len("tensor(") : -1])
            array = values.to_numpy(dtype) if dtype else values.astype(str).to_numpy(object)
            given[wanted.name] = array if len(wanted.shape) > 1 else array.ravel()
        return self.session.run(None, given)


@register
class OnnxAdapter(Adapter):
    library, package = "onnxruntime", "onnxruntime onnx"
    #: A protocol buffer that starts with the version of the format and then names its maker.
    file_signature = rb"\x08[\x03-\x1f](\x12[\x01-\x40][\w.-]|[\x3a\x42])"

    def __init__(self, model: Any) -> None:
        if not isinstance(model, OnnxModel):
            raise ValueError("an ONNX session hides its graph. Pass load_model() of the file")
        super().__init__(model)

    @classmethod
    def read(cls, file: IO[bytes]) -> Any:
        return OnnxModel(file.read())

    @property
    def name(self) -> str:
        return "ONNX"

    def _nodes(self) -> list[tuple[Any, dict[str, Any]]]:
        from onnx.helper import get_attribute_value

        return [
            (node, {a.name: get_attribute_value(a) for a in node.attribute})
            for node in self.model.graph.node
        ]

    def input_names(self) -> list[str] | None:
        inputs = self.model.session.get_inputs()
        return [wanted.name for wanted in inputs] if inputs[1:] else None

    def input_count(self) -> int | None:
        width = self.model.session.get_inputs()[0].shape[-1]
        return width if isinstance(width, int) else None

    def seen(self) -> Seen:
        inputs = self.model.session.get_inputs()
        for node, given in self._nodes() if len(inputs) == 1 else ():
            if list(node.input[:1]) != [inputs[0].name]:
                continue
            if "nodes_modes" in given and "nodes_values" in given:
                inner = np.array(given["nodes_modes"]) != b"LEAF"
                names = ("nodes_featureids", "nodes_values", "nodes_nodeids")
                feature, threshold, place = (np.array(given[name])[inner] for name in names)
                return split_points(feature, threshold, -place)
            if node.op_type == "Scaler":
                return by_input(mean=given["offset"], std=1 / np.array(given["scale"]))
            if node.op_type.startswith("Linear"):
                weights = np.reshape(given["coefficients"], (-1, self.input_count() or 1))
                return by_input(weight=np.linalg.norm(weights, axis=0))
        return {}

    @property
    def classes(self) -> list[Any]:
        for _, given in reversed(self._nodes()):
            for name, labels in given.items():
                if name.startswith("classlabels_") and len(labels) > 1:
                    return [v.decode() if isinstance(v, bytes) else v for v in labels]
        outputs = self.model.session.get_outputs()
        width = outputs[-1].shape[-1] if outputs[-1].shape else 1
        return list(range(width)) if isinstance(width, int) and width > 1 else []

    @property
    def scale(self) -> str:
        """Probabilities, unless the graph's classifier has no step that makes them."""
        for node, given in self._nodes():
            raw = given.get("post_transform", b"NONE") == b"NONE" and "prob_a" not in given
            if raw and node.op_type in ("LinearClassifier", "SVMClassifier"):
                return "score"
        named = any("prob" in output.name.lower() for output in self.model.session.get_outputs())
        last = {node.op_type for node, _ in self._nodes()[-3:]}
        chances = named or last & {"Softmax", "Sigmoid", "ZipMap"}
        return "value" if not self.classes else "probability" if chances else "score"

    def predict(self, rows: Any, scale: str) -> Any:
        output = self.model.predict(rows)[-1]
        return pd.DataFrame(output)[self.classes] if isinstance(output, list) else output

    def decide(self, rows: Any) -> np.ndarray:
        return np.asarray(np.argmax(self.predict(rows, self.scale), axis=1))
