#include "conformance/case.hpp"

#include "support/coverage.hpp"

namespace yoke::test {

CaseSpec::CaseSpec(Runtime& its_runtime, Memory its_memory, Shape its_shape, Random& its_random)
    : runtime(its_runtime),
      memory(its_memory),
      shape(its_shape),
      random(its_random),
      dtype(random.pick(all_dtypes)) {
  switch (shape) {
    case Shape::empty:
      break;
    case Shape::one_element:
      size = 1;
      break;
    case Shape::few_tasks:
      task_size = random.between(2, 3000);
      size = task_size + random.between(1, 2 * task_size);
      break;
    case Shape::unaligned:
      offset = random.between(1, 17);
      [[fallthrough]];
    case Shape::ragged:
      task_size = random.between(2, random.one_in(2) ? 20 : 500);
      size = task_size * random.between(8, 60) + random.between(1, task_size - 1);
      break;
    case Shape::tuned:
      size = random.between(150'000, 400'000) / size_of(dtype);
      break;
  }
}

Report run_and_check(Runtime& runtime, Case& job, RunOptions options) {
  Coverage coverage;
  options.observers.push_back(&coverage);
  // Turns a deadlock into a failure that names its case.
  options.timeout = std::chrono::minutes(2);
  Report report = runtime.run(job.workload(), options);
  coverage.expect_each_task_once(report);
  job.check();
  return report;
}

}  // namespace yoke::test
