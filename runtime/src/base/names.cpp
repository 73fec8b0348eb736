#include <array>
#include <string_view>

#include "yoke/observer.hpp"
#include "yoke/report.hpp"

namespace yoke {
namespace {

template <class Enum, class... Names>
std::string_view pick(Enum value, Names... names) {
  return std::array{std::string_view(names)...}.at(static_cast<std::size_t>(value));
}

}  // namespace

std::string_view name(Policy policy) {
  return pick(policy, "auto", "dynamic", "static", "cpu", "gpu");
}
std::string_view name(Launch launch) { return pick(launch, "auto", "resident", "per-lease"); }
std::string_view name(CpuBackend backend) { return pick(backend, "tbb", "threads"); }
std::string_view name(Memory memory) { return pick(memory, "pageable", "pinned", "device"); }
std::string_view name(Choice choice) { return pick(choice, "cpu", "both", "gpu", "cached"); }
std::string_view name(Side side) { return pick(side, "cpu", "gpu"); }
std::string_view name(SyncPoint point) {
  return pick(point, "after-launch", "after-cpu-join", "after-gpu-sync", "after-both");
}

}  // namespace yoke
