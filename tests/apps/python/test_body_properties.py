"""Random bodies, on random grids and arrays, against numpy."""

import unittest

import numpy as np
import yoke
from bodies import OnEachSide
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

# Each example compiles a body, and runs it on many shapes.
SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
SHAPES_FOR_A_BODY = 8
# Those for which Numba's arithmetic has numpy's types.
STEPS = {"f4": "+-*/<", "f8": "+-*/<", "i8": ["+", "-", "*", "<", "//", "%", "&", "^"]}
INDICES = "tzyx"


def expressions(rank, dtype):
    """Trees, whose leaves are the scalar, or the array at some offsets from the call's indices."""
    offsets = st.tuples(*[st.sampled_from([0, 0, 0, 1, -1, 2, -2])] * rank)
    leaves = st.tuples(st.sampled_from(["at", "at", "guarded", "far"]), offsets) | st.just(
        ("scalar", None)
    )
    return st.recursive(
        leaves, lambda less: st.tuples(st.sampled_from(STEPS[dtype]), less, less), max_leaves=6
    )


def as_text(tree, names):
    kind, *parts = tree
    if kind == "scalar":
        return "scalar"
    if len(parts) == 2:
        left, right = (as_text(part, names) for part in parts)
        return f"lesser({left}, {right})" if kind == "<" else f"({left} {kind} {right})"
    # The compiler cannot know a "far" offset, so its check stays in the loop.
    indices = [
        f"{name} + {by}{' * one' * (kind == 'far')}"
        for name, by in zip(names, parts[0], strict=True)
    ]
    text = f"a[{', '.join(indices)}]"
    if kind != "guarded":
        return text
    inside = " and ".join(f"0 <= {index} < a.shape[{axis}]" for axis, index in enumerate(indices))
    return f"({text} if {inside} else scalar)"


def evaluate(tree, a, points, scalar, halo, periodic):
    """Raises IndexError where a body must."""
    kind, *parts = tree
    if kind == "scalar":
        return np.full(points[0].shape, scalar)
    if len(parts) == 2:
        left, right = (evaluate(part, a, points, scalar, halo, periodic) for part in parts)
        return np.where(left < right, left, right) if kind == "<" else eval(f"left {kind} right")
    indices = [each + by for each, by in zip(points, parts[0], strict=True)]
    inside = [(each >= 0) & (each < length) for each, length in zip(indices, a.shape, strict=True)]
    taken = np.all(inside, 0) | (kind != "guarded")
    allowed = np.all(inside[1:], 0) & (inside[0] | periodic) & (abs(parts[0][0]) <= halo)
    if (taken & ~allowed).any():
        raise IndexError
    return np.where(
        taken,
        a[tuple(each % length for each, length in zip(indices, a.shape, strict=True))],
        scalar,
    )


def compiled(tree, rank, reduces):
    names = INDICES[-rank:]
    listed, value = ", ".join(names), as_text(tree, names)
    last = f"return b[{listed}]" if reduces else ""
    scope = {}
    exec("def lesser(p, q):\n return p if p < q else q", scope)
    exec(f"def body({listed}, a, b, scalar, one):\n b[{listed}] = {value}\n {last}", scope)
    return scope["body"]


class RandomBodies(OnEachSide):
    def test_each_agrees_with_numpy_or_raises_index_error(self):
        self.runtimes = self.runtime, self.make_runtime(gpu_memory=20_000)
        self.outcomes = {"right": 0, "refused": 0}

        @settings(SEEDED, max_examples=self.bodies)
        @given(
            st.data(), st.integers(1, 4), st.sampled_from(list(STEPS)), st.booleans(), st.booleans()
        )
        def check(data, rank, dtype, periodic, reduces):
            tree = data.draw(expressions(rank, dtype))
            body = compiled(tree, rank, reduces)
            for _ in range(SHAPES_FOR_A_BODY):
                generator = np.random.default_rng(data.draw(st.integers(0, 2**32)))
                self.check_one(generator, tree, body, rank, dtype, periodic, reduces)

        check()
        self.assertGreater(min(self.outcomes.values()), self.bodies // 2, self.outcomes)

    bodies = 60

    def check_one(self, generator, tree, body, rank, dtype, periodic, reduces):
        shape = generator.integers(2, {1: 40_000, 2: 200, 3: 35, 4: 15}[rank], rank).tolist()
        margins = generator.choice([0, 1, 2, 3], (rank, 2), p=[0.15, 0.1, 0.65, 0.1]).tolist()
        grid = [range(min(low, n), n - high) for n, (low, high) in zip(shape, margins, strict=True)]
        halo = int(generator.choice([0, 1, 2], p=[0.1, 0.1, 0.8]))
        a = (generator.normal(size=shape) * (2**40 if dtype == "i8" else 1)).astype(dtype)
        scalar, old = a.flat[0], np.flip(a).copy()
        runtime = self.runtimes[generator.integers(2)]
        how = [{"policy": "cpu"}, {"policy": "gpu"}, {"policy": "dynamic"}, {"alpha": 0.4}][
            generator.integers(4)
        ]
        kept = generator.integers(2, size=2)
        source, b = (
            yoke.array(x, runtime=runtime) if is_kept else x.copy()
            for x, is_kept in zip((a, old), kept, strict=True)
        )

        def run():
            given = yoke.read(source, halo, periodic), yoke.write(b), scalar, 1
            if not reduces:
                return yoke.for_each(body, grid, *given, runtime=runtime, **how)
            return yoke.transform_reduce(body, grid, *given, runtime=runtime, **how)

        points = np.meshgrid(*(np.array(axis, int) for axis in grid), indexing="ij")
        try:
            with np.errstate(all="ignore"):
                values = evaluate(tree, a, points, scalar, halo, periodic)
        except IndexError:
            self.assertRaisesRegex(IndexError, "the array 'a'", run)
            self.outcomes["refused"] += 1
            return
        total = run()
        old[tuple(points)] = values
        np.testing.assert_array_equal(np.array(b), old, strict=True)
        if reduces and dtype == "i8":
            self.assertEqual(total, sum(values.ravel().tolist()))
        elif reduces and np.isfinite(values).all():
            self.assertAlmostEqual(
                total, values.sum(dtype="f8"), delta=1e-11 * abs(values).sum(dtype="f8")
            )
        self.outcomes["right"] += 1


if __name__ == "__main__":
    unittest.main()
