// How a workload joins the conformance suite: a function that makes a Case, and a line in
// `all_cases` below.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "support/placed.hpp"
#include "support/random.hpp"
#include "yoke/runtime.hpp"

namespace yoke::test {

/// The shapes of job that go wrong most often.
enum class Shape : std::uint8_t {
  empty,
  one_element,
  few_tasks,  ///< Fewer than there are threads.
  ragged,     ///< Many small tasks, and a short last one.
  unaligned,  ///< The same, from a start that is aligned only for one element.
  tuned,      ///< Several tasks of the workload's default size.
};

inline constexpr std::array all_shapes{Shape::empty,  Shape::one_element, Shape::few_tasks,
                                       Shape::ragged, Shape::unaligned,   Shape::tuned};

/// What a case is to be made of. It draws whatever else it needs from `random`.
struct CaseSpec {
  CaseSpec(Runtime& its_runtime, Memory its_memory, Shape its_shape, Random& its_random);

  /// A copy of `values` in this spec's memory, at this spec's offset.
  [[nodiscard]] Placed place(View values) const { return {runtime, memory, values, offset}; }

  Runtime& runtime;
  Memory memory;
  Shape shape;
  Random& random;
  DType dtype;
  std::uint64_t size = 0;       ///< In elements.
  std::uint64_t task_size = 0;  ///< In elements; 0 for the default.
  std::uint64_t offset = 0;
};

/// One job with its data.
class Case {
 public:
  virtual ~Case() = default;
  virtual WorkloadRef workload() = 0;
  /// After the run: fails the test unless the result equals the plain reference's.
  virtual void check() = 0;
};

using MakeCase = std::unique_ptr<Case>(const CaseSpec&);

MakeCase task_counter_case;
MakeCase pad_case;
MakeCase unpad_case;
MakeCase hist_by_input_case;
MakeCase hist_by_output_case;
MakeCase compact_case;
MakeCase matmul_case;
MakeCase vote_case;
MakeCase vote_jit_case;
MakeCase reduce_case;
MakeCase classic_reduce_case;
MakeCase for_each_case;
MakeCase transform_reduce_case;

struct NamedCase {
  const char* name;
  MakeCase* make;
};

inline constexpr std::array all_cases{
    NamedCase{"task_counter", task_counter_case},
    NamedCase{"pad", pad_case},
    NamedCase{"unpad", unpad_case},
    NamedCase{"hist_by_input", hist_by_input_case},
    NamedCase{"hist_by_output", hist_by_output_case},
    NamedCase{"compact", compact_case},
    NamedCase{"matmul", matmul_case},
    NamedCase{"vote", vote_case},
    NamedCase{"vote_jit", vote_jit_case},
    NamedCase{"reduce", reduce_case},
    NamedCase{"classic_reduce", classic_reduce_case},
    NamedCase{"for_each", for_each_case},
    NamedCase{"transform_reduce", transform_reduce_case},
};

/// Runs a case, and checks its result and that each task ran once.
Report run_and_check(Runtime& runtime, Case& job, RunOptions options);

}  // namespace yoke::test
