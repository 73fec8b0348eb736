"""An argument that is read a block at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._meaning import (
    Labels,
    is_lazy,
    is_stored,
    labels_of,
    on_host,
    require_aligned,
    unlabelled,
    unwrap,
)
from .shapes import Box


class Source:
    """`axes` has the grid's axis for each of its own, or None where each block takes all of one."""

    def __init__(self, given: Any, name: str, may_miss: bool = True) -> None:
        self.name, self.may_miss = name, may_miss
        self.is_lazy = is_lazy(given)
        self.labels: Labels | None = labels_of(given)
        self.chunks: tuple[int, ...] | None = None
        if self.is_lazy:
            self.array = given if self.labels is None else given.data
            if np.isnan(self.array.size):
                self.array = self.array.copy().compute_chunk_sizes()
            # A filter leaves empty chunks, which dask can neither reshape nor take from.
            filled = tuple(tuple(filter(None, each)) or (0,) for each in self.array.chunks)
            if self.array.size and filled != self.array.chunks:
                self.array = self.array.rechunk(filled)
            self.chunks = self.array.chunksize
        elif not is_stored(given):
            values, self.labels = unwrap(given, name)
            self.array = values if np.ma.isMaskedArray(values) else on_host(values)
        elif self.labels is None:
            self.array, self.chunks = given, given.chunks
        else:
            self.array = getattr(given, "variable", given)
            stored = self.array.encoding.get("preferred_chunks", {})
            self.chunks = tuple(stored.get(axis, 1) for axis in self.array.dims)
        self.shape: tuple[int, ...] = tuple(self.array.shape)
        self.dtype: np.dtype[Any] = computed_type(np.dtype(self.array.dtype))
        self.axes: tuple[int | None, ...] = tuple(range(len(self.shape)))

    @property
    def span(self) -> tuple[int, ...]:
        """The lengths of those of its axes that are the grid's."""
        return tuple(n for n, axis in zip(self.shape, self.axes, strict=True) if axis is not None)

    def beside(self, first: "Source", may_stack: bool = False) -> "Source":
        """For an array that has the grid's shape, or that of a stack of such arrays."""
        shape = first.span
        extra = int(may_stack and len(self.shape) > len(shape))
        if self.shape[extra:] != shape:
            raise ValueError(f"{self.name} should have the same shape as {first.name}, {shape}")
        self.axes = (*[None] * extra, *range(len(shape)))
        return self.aligned_with(first)

    def over(self, first: "Source") -> "Source":
        """For an array that broadcasts to the grid's shape."""
        shape = first.span
        axes = range(len(shape) - len(self.shape), len(shape))
        pairs = list(zip(self.shape, axes, strict=True))
        if axes.start < 0 or any(length not in (1, shape[axis]) for length, axis in pairs):
            raise ValueError(
                f"{self.name} has the shape {self.shape}, which does not broadcast to {shape}"
            )
        self.axes = tuple(axis if length == shape[axis] else None for length, axis in pairs)
        return self.aligned_with(first)

    def aligned_with(self, first: "Source") -> "Source":
        labels = first.labels and first.labels[: len(first.span)]
        require_aligned(labels, self.labels, f"{first.name} and {self.name}")
        return self

    def stand_in(self) -> NDArray[Any]:
        """A tiny array of its kind. A call on that checks the other arguments, and finds types."""
        pairs = zip(self.shape, self.axes, strict=True)
        return np.zeros([n if axis is None else min(n, 1) for n, axis in pairs], self.dtype)

    def read(self, box: Box) -> NDArray[Any]:
        index = tuple(slice(None) if axis is None else box[axis] for axis in self.axes)
        return checked(self.array[index], self.name, self.refuses_nan)

    @property
    def refuses_nan(self) -> bool:
        return not self.may_miss and self.labels is not None and self.dtype.kind == "f"


def checked(block: Any, name: str, refuses_nan: bool) -> NDArray[Any]:
    """Only a block shows what a lazy array means, and whether a value is missing."""
    values: NDArray[Any] = unlabelled(np.asanyarray(block), name)
    if refuses_nan and np.isnan(values).any():
        raise TypeError(f"{name} cannot have missing values")
    return values.astype(computed_type(values.dtype), copy=False)


def computed_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(np.float32) if dtype.name == "bfloat16" else dtype
