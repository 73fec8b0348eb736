// The input of bfs and sssp, and their plain reference.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "chai/benchmark.hpp"

namespace yoke::chai {

struct Node {
  std::uint32_t first_edge;
  std::uint32_t edges;
};

struct Graph {
  Array<Node> nodes;
  Array<std::uint32_t> targets;
  Array<std::int32_t> weights;
  std::uint32_t source = 0;
};

inline constexpr std::int64_t unreached = std::numeric_limits<std::int64_t>::max();

/// From the file of -f, or else seeded.
Graph load_graph(Setting& setting);

/// Each node's least total weight from the source, or its hops. Throws InvalidArgument if a
/// negative cycle leaves some without one.
std::vector<std::int64_t> serial_distances(const Graph& graph, bool weighted,
                                           const Setting& setting);

/// From the file of -c.
std::vector<std::int64_t> read_distances(const std::string& path, std::uint64_t nodes);

}  // namespace yoke::chai
