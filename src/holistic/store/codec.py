"""Dataclasses to Arrow columns and back, led by their type annotations.

A dataclass is a struct, a list or tuple a list, and an array a struct of `shape` and flat `values`.
Parquet has no numbers of one or two bytes, so arrays of those have a `dtype` and `bytes` instead.
A field that a file lacks takes its default, so records can gain optional fields.
Decoding builds only the class that the caller names, so a file cannot make it run code.
"""

import dataclasses
import functools
import itertools
import types
import typing
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

_SCALARS = {
    str: pa.string(),
    bytes: pa.large_binary(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
}
_NARROW = 2
"""In bytes. A list of such numbers would take ten times as long to read."""


@functools.cache
def fields(kind: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind)}


def _without_none(kind: Any) -> Any:
    if typing.get_origin(kind) in (types.UnionType, typing.Union):
        (kind,) = (option for option in typing.get_args(kind) if option is not types.NoneType)
    return kind


def _lists(lengths: Sequence[int], items: pa.Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(np.cumsum([0, *lengths]), items)


def _encode_arrays(arrays: Sequence[np.ndarray]) -> pa.Array:
    shapes = pa.array([own.shape for own in arrays], pa.list_(pa.int32()))
    dtype = np.result_type(*{own.dtype for own in arrays})
    if dtype.kind in "iuf" and dtype.itemsize <= _NARROW:
        content = encode([own.astype(dtype, copy=False).tobytes() for own in arrays], bytes)
        columns = [shapes, encode([dtype.str] * len(arrays), str), content]
        return pa.StructArray.from_arrays(columns, ["shape", "dtype", "bytes"])
    flat = pa.array(np.concatenate([own.ravel() for own in arrays]))
    items = _lists([own.size for own in arrays], flat)
    return pa.StructArray.from_arrays([shapes, items], ["shape", "values"])


def encode(values: Sequence[Any], kind: Any) -> pa.Array:
    """One Arrow array with an element for each value."""
    kind = _without_none(kind)
    if kind in _SCALARS:
        return pa.array([None if v is None else kind(v) for v in values], _SCALARS[kind])
    if not values or any(value is None for value in values):
        present = [value for value in values if value is not None]
        if not present:
            return pa.nulls(len(values))
        missing = np.array([value is None for value in values])
        return encode(present, kind).take(pa.array(np.cumsum(~missing) - 1, mask=missing))
    if kind is np.ndarray:
        return _encode_arrays(values)
    if typing.get_origin(kind) in (list, tuple):
        items = encode([item for value in values for item in value], typing.get_args(kind)[0])
        return _lists([len(value) for value in values], items)
    columns = [encode([getattr(v, name) for v in values], t) for name, t in fields(kind).items()]
    return pa.StructArray.from_arrays(columns, list(fields(kind)))


def _split(items: Any, lists: pa.Array) -> list[Any]:
    ends = np.cumsum([0, *lists.value_lengths().to_numpy()])
    return [items[start:end] for start, end in itertools.pairwise(ends)]


def _decode_arrays(array: pa.StructArray) -> list[np.ndarray]:
    if "bytes" in array.type.names:
        pairs = zip(array.field("bytes"), array.field("dtype").to_pylist(), strict=True)
        flats = [np.frombuffer(content.as_buffer(), dtype).copy() for content, dtype in pairs]
    else:
        lists = array.field("values")
        flats = _split(lists.flatten().to_numpy(zero_copy_only=False, writable=True), lists)
    shapes = array.field("shape").to_pylist()
    return [flat.reshape(shape) for flat, shape in zip(flats, shapes, strict=True)]


def decode(array: pa.Array, kind: Any) -> list[Any]:
    """The values that `encode` was given."""
    kind = _without_none(kind)
    if kind in _SCALARS or array.null_count == len(array):
        return array.to_pylist()
    if array.null_count:
        present = iter(decode(array.drop_null(), kind))
        return [next(present) if valid else None for valid in array.is_valid().to_pylist()]
    if kind is np.ndarray:
        return _decode_arrays(array)
    if (origin := typing.get_origin(kind)) in (list, tuple):
        return list(map(origin, _split(decode(array.flatten(), typing.get_args(kind)[0]), array)))
    stored = {field.name for field in array.type}
    columns = {n: decode(array.field(n), t) for n, t in fields(kind).items() if n in stored}
    return [kind(**{n: values[row] for n, values in columns.items()}) for row in range(len(array))]
