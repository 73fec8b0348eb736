"""Has dask make an array's blocks again for a later pass. It would otherwise keep them all.

dask's own `graph_manipulation.bind` is meant for this, but misses the keys in a `Task`.
"""

from collections.abc import Sequence
from typing import Any

from dask._task_spec import convert_legacy_graph
from dask.array import optimize
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Alias, DataNode, Task, TaskRef


def copied(arrays: Sequence[Any], name: str, after: Any) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """Copies of the arrays' tasks that wait for the key `after`, and the new key of each old one.

    There are none if a task is bound to its key, as by an annotation or a shuffle's barrier.
    """
    graph = HighLevelGraph.merge(*(each.dask for each in arrays))
    if any(layer.annotations for layer in graph.layers.values()):
        return {}, {}
    nodes = convert_legacy_graph(dict(optimize(graph, [each.__dask_keys__() for each in arrays])))
    if any(isinstance(node, Task) and node.block_fusion for node in nodes.values()):
        return {}, {}
    keys = {key: (name, at) for at, key in enumerate(nodes)}
    tasks = {}
    for key, node in nodes.items():
        inputs = {each: keys[each] for each in node.dependencies if each in keys}
        copy = node.substitute(inputs, key=keys[key])
        is_first = not isinstance(node, Alias | DataNode) and all(
            isinstance(nodes[each], DataNode) for each in inputs
        )
        tasks[keys[key]] = Task(keys[key], first, copy, TaskRef(after)) if is_first else copy
    return tasks, keys


def first(value: Any, _: Any) -> Any:
    return value
