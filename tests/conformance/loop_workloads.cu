#include "conformance/loop_workloads.hpp"

#include <memory>

namespace yoke::test {

LoopWorkload add_index_job(Range indices, std::uint32_t* cells, const LoopOptions& options) {
  auto add = [=] YOKE_HD(std::uint64_t i) {
    cells[i - indices.begin] += static_cast<std::uint32_t>(i);
  };
  using Loop = detail::Loop<1, detail::NoValue, detail::NoValue, decltype(add)>;
  const auto loop = std::make_shared<Loop>(Grid(indices), uses(), detail::NoValue{},
                                           detail::NoValue{}, add, options);
  return {*loop, [loop] { return 0; }};
}

LoopWorkload dot_index_job(Range indices, std::uint32_t* cells, const LoopOptions& options) {
  auto product = [=] YOKE_HD(std::uint64_t i) { return cells[i - indices.begin] * i; };
  using Loop = detail::Loop<1, std::uint64_t, std::plus<>, decltype(product)>;
  const auto loop =
      std::make_shared<Loop>(Grid(indices), uses(), 0, std::plus<>{}, product, options);
  return {*loop, [loop] { return loop->result(); }};
}

}  // namespace yoke::test
