// The workloads of for_each and transform_reduce. nvcc compiles them, apart from GoogleTest.
#pragma once

#include <functional>

#include "yoke/algorithm.hpp"

namespace yoke::test {

struct LoopWorkload {
  WorkloadRef workload;
  std::function<std::uint64_t()> result;
};

/// Each takes a u32 for each index. The first adds the index to it, and has no result; the second
/// sums the two's products.
LoopWorkload add_index_job(Range indices, std::uint32_t* cells, const LoopOptions& options);
LoopWorkload dot_index_job(Range indices, std::uint32_t* cells, const LoopOptions& options);

}  // namespace yoke::test
