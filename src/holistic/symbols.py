"""Arrays that stand for values of an ONNX graph. Computing with them writes that graph."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

_OPSET = 23
_IR_VERSION = 11


class Graph:
    """The nodes and constants that have been written so far."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []

    def input(self, name: str, kind: type[np.generic], shape: Sequence[int | str]) -> Symbol:
        """A name in the `shape` stands for any length."""
        element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        return Symbol(self, name, len(shape))

    def constant(self, value: Any) -> Symbol:
        """Python's floats and numpy's doubles become single precision."""
        if isinstance(value, Symbol):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return Symbol(self, self._constants[-1].name, array.ndim)

    def apply(
        self, operator: str, *operands: Any, rank: int | None = None, **options: Any
    ) -> Symbol:
        """The result has the highest `rank` of the operands, unless it is given. None skips one."""
        symbols = [None if each is None else self.constant(each) for each in operands]
        names, result = [each.name if each else "" for each in symbols], f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **options))
        return Symbol(self, result, max(s.rank for s in symbols if s) if rank is None else rank)

    def quantise(self, values: Symbol) -> tuple[Symbol, Symbol, Symbol]:
        names = [f"v{len(self._nodes)}_{part}" for part in ("bytes", "unit", "zero")]
        self._nodes.append(helper.make_node("DynamicQuantizeLinear", [values.name], names))
        return (
            Symbol(self, names[0], values.rank),
            Symbol(self, names[1], 0),
            Symbol(self, names[2], 0),
        )

    def vector(self, lengths: Sequence[Any]) -> Symbol:
        """From whole numbers, and symbols that each hold one."""
        parts = [each if isinstance(each, Symbol) else [each] for each in lengths]
        return (
            self.apply("Concat", *parts, axis=0) if parts else self.constant(np.zeros(0, np.int64))
        )

    def file(self, outputs: Mapping[str, Symbol], about: Mapping[str, str] | None = None) -> bytes:
        """An ONNX file with those float `outputs`, and `about` as its metadata."""
        naming = [helper.make_node("Identity", [s.name], [name]) for name, s in outputs.items()]
        results = [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * symbol.rank)
            for name, symbol in outputs.items()
        ]
        model = helper.make_model(
            helper.make_graph(self._nodes + naming, "holistic", self._inputs, results),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
            producer_name="holistic",
        )
        model.graph.initializer.extend(self._constants)
        helper.set_model_props(model, dict(about or {}))
        return model.SerializeToString()


class Symbol:
    """A value of a `graph`, with numpy's operators. It knows its `rank`, but not its lengths."""

    __array_ufunc__ = None  # So that numpy leaves `array @ symbol` to the symbol.

    def __init__(self, graph: Graph, name: str, rank: int) -> None:
        self.graph = graph
        self.name = name
        self.rank = rank

    def apply(self, operator: str, *others: Any, **options: Any) -> Symbol:
        return self.graph.apply(operator, self, *others, **options)

    def __add__(self, other: Any) -> Symbol:
        return self.apply("Add", other)

    def __sub__(self, other: Any) -> Symbol:
        return self.apply("Sub", other)

    def __mul__(self, other: Any) -> Symbol:
        return self.apply("Mul", other)

    def __truediv__(self, other: Any) -> Symbol:
        return self.apply("Div", other)

    def __matmul__(self, other: Any) -> Symbol:
        return self.apply("MatMul", other)

    __radd__ = __add__
    __rmul__ = __mul__
    __floordiv__ = __truediv__  # ONNX divides whole numbers to a whole number.

    def __getitem__(self, index: tuple[slice | None, ...]) -> Symbol:
        """By slices without a step, and by None for a new axis."""
        result = self
        for axis, part in enumerate(index):
            if part is None:
                result = result.apply("Unsqueeze", [axis], rank=result.rank + 1)
            elif part != slice(None):
                stop = np.iinfo(np.int64).max if part.stop is None else part.stop
                ends = self.graph.vector([part.start or 0]), self.graph.vector([stop])
                result = result.apply("Slice", *ends, [axis])
        return result

    @property
    def shape(self) -> tuple[Symbol, ...]:
        return tuple(self.apply("Shape", start=k, end=k + 1, rank=1) for k in range(self.rank))

    def reshape(self, *shape: Any) -> Symbol:
        return self.apply("Reshape", self.graph.vector(shape), rank=len(shape))

    def swapaxes(self, first: int, second: int) -> Symbol:
        order = list(range(self.rank))
        order[first], order[second] = order[second], order[first]
        return self.apply("Transpose", perm=order)

    @functools.cached_property
    def quantised(self) -> tuple[Symbol, Symbol, Symbol]:
        """As bytes, with their unit and the byte that stands for 0."""
        return self.graph.quantise(self)

    def astype(self, kind: type[np.generic]) -> Symbol:
        return self.apply("Cast", to=helper.np_dtype_to_tensor_dtype(np.dtype(kind)))

    def resized(self, lengths: Sequence[Any], **options: Any) -> Symbol:
        """With its last axes interpolated to those `lengths`, by the `options` of `Resize`."""
        sizes = self.graph.vector([*self.shape[: -len(lengths)], *lengths])
        return self.apply("Resize", None, None, sizes, **options)
