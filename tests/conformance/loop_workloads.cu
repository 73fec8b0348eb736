#include "conformance/loop_workloads.hpp"

#include <memory>

namespace yoke::test {

LoopWorkload add_index_job(Range indices, std::uint32_t* cells, const LoopOptions& options) {
  auto add = [=] YOKE_HD(std::uint64_t i) {
    cells[i - indices.begin] += static_cast<std::uint32_t>(i);
  };
  return {loop(indices, uses(), add, options), [] { return 0; }};
}

LoopWorkload dot_index_job(Range indices, std::uint32_t* cells, const LoopOptions& options) {
  auto product = [=] YOKE_HD(std::uint64_t i) { return cells[i - indices.begin] * i; };
  const auto loop =
      detail::make_loop(Grid(indices), uses(), std::uint64_t{0}, std::plus{}, product, options);
  return {WorkloadRef(std::shared_ptr<detail::AnyWorkload>(loop)),
          [loop] { return detail::load_fold<std::uint64_t>(loop->total()).value; }};
}

}  // namespace yoke::test
