#include "chai/graph.hpp"

#include <deque>

#include "chai/glibc_random.hpp"
#include "chai/number_file.hpp"
#include "io/base/array.hpp"

namespace yoke::chai {
namespace {

constexpr std::int64_t most_nodes = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t most_edges = std::numeric_limits<std::uint32_t>::max();

Graph empty_graph(Runtime& runtime, std::uint64_t nodes, std::uint64_t edges) {
  io::require_memory(8 * (nodes + edges), "the graph");
  return {{runtime, nodes}, {runtime, edges}, {runtime, edges}};
}

Graph read_graph(const Setting& setting) {
  NumberFile file(setting.flags.text("-f"));
  file.begin_line(3, "the line of nodes, edges and source");
  const std::int64_t nodes = file.whole("the count of nodes", 1, most_nodes);
  const std::int64_t edges = file.whole("the count of edges", 0, most_edges);
  file.require_room_for(2 * (nodes + edges));
  Graph graph = empty_graph(setting.runtime, nodes, edges);
  graph.source = static_cast<std::uint32_t>(file.whole("the source", 0, nodes - 1));
  for (Node& node : graph.nodes.edit()) {
    file.begin_line(2, "a node");
    node.first_edge = static_cast<std::uint32_t>(file.whole("a node's first edge", 0, edges));
    node.edges = static_cast<std::uint32_t>(
        file.whole("a node's count of edges", 0, edges - node.first_edge));
  }
  auto weight = graph.weights.edit().begin();
  for (std::uint32_t& target : graph.targets.edit()) {
    file.begin_line(2, "an edge");
    target = static_cast<std::uint32_t>(file.whole("an edge's target", 0, nodes - 1));
    *weight++ = static_cast<std::int32_t>(file.whole("an edge's weight", -most_nodes, most_nodes));
  }
  file.end("the last of the " + std::to_string(edges) + " edges");
  return graph;
}

Graph grid(Runtime& runtime) {
  constexpr std::uint32_t side = 512;
  Graph graph = empty_graph(runtime, std::uint64_t{side} * side, 4ULL * side * (side - 1));
  graph.source = side / 2 * side + side / 2;
  const std::span nodes = graph.nodes.edit();
  const std::span targets = graph.targets.edit();
  std::uint32_t edge = 0;
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    const std::uint32_t first = edge;
    if (node >= side) targets[edge++] = node - side;
    if (node % side != 0) targets[edge++] = node - 1;
    if (node % side != side - 1) targets[edge++] = node + 1;
    if (node + side < nodes.size()) targets[edge++] = node + side;
    nodes[node] = {first, edge - first};
  }
  return graph;
}

/// Each node has 16 edges, to any others.
Graph wide_graph(Runtime& runtime, std::uint64_t edges, GlibcRandom& random) {
  constexpr std::uint64_t degree = 16;
  Graph graph = empty_graph(runtime, task_count(edges, degree), edges);
  std::uint64_t index = 0;
  for (Node& node : graph.nodes.edit()) {
    const Range own = items_of({index, index + 1}, degree, edges);
    node = {static_cast<std::uint32_t>(own.begin), static_cast<std::uint32_t>(own.size())};
    ++index;
  }
  for (std::uint32_t& target : graph.targets.edit())
    target = static_cast<std::uint32_t>(random() * index >> 31);
  return graph;
}

/// A loop among the parents is a negative cycle, and such a cycle makes one in time.
void refuse_loops(std::span<const std::uint32_t> parents) {
  std::vector<std::uint32_t> walk(parents.size());
  for (std::uint32_t start = 0; start < parents.size(); ++start) {
    std::uint32_t node = start;
    for (; node < parents.size() && walk[node] == 0; node = parents[node]) walk[node] = start + 1;
    if (node < parents.size() && walk[node] == start + 1) {
      throw InvalidArgument("the graph has a cycle of negative weight through node " +
                            std::to_string(node) + ", so there is no shortest path to it");
    }
  }
}

}  // namespace

Graph load_graph(Setting& setting) {
  const plugin::Arguments& flags = setting.flags;
  const bool wide = flags.has("--edges");
  if (wide && flags.has("-f")) throw InvalidArgument("--edges makes a graph, so it takes no -f");
  if (!wide && setting.has_input()) return read_graph(setting);
  GlibcRandom random(1);
  Graph graph = wide ? wide_graph(setting.runtime, flags.whole("--edges", {1, most_edges}), random)
                     : grid(setting.runtime);
  for (std::int32_t& weight : graph.weights.edit())
    weight = static_cast<std::int32_t>(1 + random() % 1000);
  return graph;
}

std::vector<std::int64_t> serial_distances(const Graph& graph, bool weighted,
                                           const Setting& setting) {
  const std::span nodes = graph.nodes.host();
  const std::span targets = graph.targets.host();
  const std::span weights = graph.weights.host();
  std::vector<std::int64_t> distances(nodes.size(), unreached);
  std::vector<std::uint32_t> parents(nodes.size(), most_edges);
  std::vector<bool> waiting(nodes.size());
  distances[graph.source] = 0;
  std::uint64_t steps = 0;
  for (std::deque queue{graph.source}; !queue.empty(); queue.pop_front()) {
    const std::uint32_t from = queue.front();
    waiting[from] = false;
    for (std::uint64_t i = 0; i < nodes[from].edges; ++i) {
      const std::uint64_t edge = nodes[from].first_edge + i;
      const std::uint32_t to = targets[edge];
      const std::int64_t distance = distances[from] + (weighted ? weights[edge] : 1);
      if (distance >= distances[to]) continue;
      distances[to] = distance;
      parents[to] = from;
      if (!waiting[to]) queue.push_back(to);
      waiting[to] = true;
    }
    if (++steps % nodes.size() != 0) continue;
    setting.check_interrupt();
    if (weighted) refuse_loops(parents);
  }
  return distances;
}

std::vector<std::int64_t> read_distances(const std::string& path, std::uint64_t nodes) {
  NumberFile file(path);
  file.begin_line(1, "the count of nodes");
  const std::int64_t count = file.whole("the count of nodes", 0, most_nodes);
  if (static_cast<std::uint64_t>(count) != nodes) {
    file.refuse("it is for " + std::to_string(count) + " nodes, and the graph has " +
                std::to_string(nodes));
  }
  std::vector<std::int64_t> distances(nodes);
  std::vector<bool> listed(nodes);
  for (std::int64_t line = 0; line < count; ++line) {
    file.begin_line(2, "a node with its distance");
    const std::int64_t node = file.whole("a node", 0, count - 1);
    if (listed[node]) file.refuse("node " + std::to_string(node) + " comes a second time");
    listed[node] = true;
    distances[node] = file.whole("a distance", -unreached, unreached);
  }
  file.end("the last node");
  return distances;
}

}  // namespace yoke::chai
