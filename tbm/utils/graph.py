"""Connected components of undirected graphs."""

from collections.abc import Hashable, Iterable


def find_connected_components[T: Hashable](edges: Iterable[tuple[T, T]]) -> list[list[T]]:
    """Returns the nodes of each connected component of the graph with these `edges`."""
    component_by_node: dict[T, list[T]] = {}
    for source, target in edges:
        smaller, larger = sorted(
            (component_by_node.setdefault(source, [source]), component_by_node.setdefault(target, [target])), key=len
        )
        if smaller is not larger:
            larger += smaller
            component_by_node.update(dict.fromkeys(smaller, larger))
    return [component for node, component in component_by_node.items() if node == component[0]]


def map_to_canonical_names(edges: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Maps each name in `edges` to the lexicographically smallest name in its connected component."""
    return {name: names[0] for names in map(sorted, find_connected_components(edges)) for name in names}
