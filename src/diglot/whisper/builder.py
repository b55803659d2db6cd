"""Writing an ONNX graph node by node, with its weights streamed to a file beside it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

Value = str  # the name of a tensor in the graph

_PAGE = 1 << 16  # ONNX Runtime maps a weight into memory only if it starts on such a boundary
_INLINE_BYTES = 1 << 16
_CONTRIB = {"FusedMatMul", "MatMulIntegerToFloat", "MultiHeadAttention"}


class Builder:
    def __init__(self, path: Path, floats: type[np.floating] = np.float32) -> None:
        self.floats = floats  # the type of constants, unless they are `exact`
        self._path = path
        self._weights_path = path.with_suffix(".weights")
        self._weights_path.touch()
        self._graph = onnx.GraphProto(name=path.stem)
        self._output_names: dict[Value, str] = {}
        self._small: dict[tuple[str, tuple[int, ...], bytes], Value] = {}

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str] | None) -> Value:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: Value) -> None:
        self._output_names[value] = name
        self._graph.output.append(helper.make_empty_tensor_value_info(name))

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        """Add a node. An input that is not a Value becomes a constant: floats as `floats`, ints as int64."""
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, count: int, *inputs: Any, **attributes: Any) -> list[Value]:
        """Add a node with `count` outputs."""
        name = f"{kind}{len(self._graph.node)}"
        outputs = [f"{name}.{index}" for index in range(count)]
        values = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        domain = "com.microsoft" if kind in _CONTRIB else None
        self._graph.node.append(helper.make_node(kind, values, outputs, name, domain=domain, **attributes))
        return outputs

    def cast(self, x: Value, source: DTypeLike, target: DTypeLike) -> Value:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(target))
        return x if np.dtype(source) == np.dtype(target) else self.op("Cast", x, to=kind)

    @contextmanager
    def exact(self) -> Iterator[None]:
        """Meanwhile, constants are float32."""
        usual, self.floats = self.floats, np.float32
        yield
        self.floats = usual

    def save(self) -> None:
        for node in self._graph.node:  # an Identity node would copy each output
            for names in (node.input, node.output):
                names[:] = [self._output_names.get(name, name) for name in names]
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(self._graph, opset_imports=opsets, ir_version=10)
        self._path.write_bytes(model.SerializeToString())

    def _constant(self, value: Any) -> Value:
        array = np.asarray(value)
        if array.dtype in (np.float32, np.float64):
            array = array.astype(self.floats, copy=False)
        name = f"constant{len(self._graph.initializer)}"
        if array.nbytes > _INLINE_BYTES:
            self._graph.initializer.append(self._external(name, array))
            return name
        key = (array.dtype.str, array.shape, array.tobytes())
        if key not in self._small:
            self._small[key] = name
            self._graph.initializer.append(numpy_helper.from_array(array, name))
        return self._small[key]

    def _external(self, name: str, array: NDArray[Any]) -> onnx.TensorProto:
        with self._weights_path.open("ab") as file:
            file.write(bytes(-file.tell() % _PAGE))
            place = {"location": self._weights_path.name, "offset": file.tell(), "length": array.nbytes}
            file.write(np.ascontiguousarray(array).data)
        tensor = onnx.TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=onnx.TensorProto.EXTERNAL,
        )
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        return tensor
