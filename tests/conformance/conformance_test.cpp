// Every workload, under every policy, back end, launch style, device and kind of memory.
#include <cmath>
#include <sstream>

#include "conformance/case.hpp"
#include "support/rig.hpp"

namespace yoke::test {
namespace {

struct Combination {
  Rig rig;
  Policy policy;
  Launch launch;
  Memory memory;
};

/// Written out here, apart from the runtime's rules, so that a rule that refuses too much shows.
bool should_exist(const Combination& run, const Plan& plan) {
  const bool cpu_share = run.policy == Policy::cpu || run.policy == Policy::static_split;
  const bool gpu_share = run.policy == Policy::gpu || run.policy == Policy::static_split;
  if (run.rig == Rig::none && gpu_share) return false;
  if (run.memory == Memory::device && cpu_share) return false;
  return !plan.per_lease_only || run.launch != Launch::resident || run.policy == Policy::cpu;
}

void expect_split(const Combination& run, double alpha, const TaskCounts& tasks) {
  if (run.rig == Rig::none || run.policy == Policy::cpu) {
    EXPECT_EQ(tasks.cpu, tasks.total);
  } else if (run.policy == Policy::gpu || run.memory == Memory::device) {
    EXPECT_EQ(tasks.gpu, tasks.total);
  } else if (run.policy == Policy::static_split) {
    EXPECT_EQ(tasks.cpu, std::floor(static_cast<double>(tasks.total) * alpha));
  } else if (run.policy == Policy::dynamic && tasks.total > 1) {
    EXPECT_GT(tasks.cpu, 0);
    EXPECT_GT(tasks.gpu, 0);
  }
}

void conform(Runtime& runtime, const NamedCase& named, const Combination& run, Shape shape,
             std::uint64_t seed) {
  Random random(seed);
  const CaseSpec spec(runtime, run.memory, shape, random);
  const double alpha = 0.05 + 0.9 * random.real();
  RunOptions options{.policy = run.policy, .launch = run.launch};
  if (run.policy == Policy::static_split) options.alpha = alpha;
  if (random.one_in(2)) options.blocks = static_cast<unsigned>(random.between(1, 5));
  if (random.one_in(2)) options.block_threads = 32 * static_cast<unsigned>(random.between(1, 32));

  std::ostringstream where;
  where << "seed " << seed << ": " << name(run.policy) << ", " << name(run.launch) << ", "
        << name(run.memory) << ", " << spec.size << " " << name(spec.dtype) << " at offset "
        << spec.offset << " in tasks of " << spec.task_size << ", " << options.blocks
        << " blocks of " << options.block_threads;
  SCOPED_TRACE(where.str());

  const std::unique_ptr<Case> job = named.make(spec);
  const Support support = runtime.supports(job->workload(), options);
  ASSERT_EQ(static_cast<bool>(support), should_exist(run, job->workload().plan()))
      << support.obstacle;
  if (support) {
    Report report;
    ASSERT_NO_THROW(report = run_and_check(runtime, *job, options));
    expect_split(run, alpha, report.tasks);
    for (const GpuReport& gpu : report.gpus) {
      EXPECT_EQ(gpu.failure, "");
      EXPECT_EQ(gpu.launch, run.launch);
    }
  } else {
    EXPECT_EQ(thrown_by<Unsupported>([&] { runtime.run(job->workload(), options); }),
              support.obstacle);
  }
}

std::vector<Combination> combinations(Rig rig) {
  std::vector<Combination> all;
  for (const Policy policy :
       {Policy::automatic, Policy::dynamic, Policy::static_split, Policy::cpu, Policy::gpu}) {
    for (const Launch launch : {Launch::resident, Launch::per_lease}) {
      for (const Memory memory : {Memory::pageable, Memory::pinned, Memory::device}) {
        if (rig != Rig::none || memory != Memory::device)
          all.push_back({rig, policy, launch, memory});
      }
    }
  }
  return all;
}

using Choice = std::tuple<Rig, std::size_t, CpuBackend>;
class Conformance : public testing::TestWithParam<Choice> {};

TEST_P(Conformance, MatchesTheReference) {
  const auto [rig, which, backend] = GetParam();
  Runtime runtime(options_for(rig, backend));
  if (rig == Rig::gpu) {
    YOKE_REQUIRE_GPU(runtime);
  }
  Random seeds(setting("YOKE_TEST_SEED", 1) * 1000 + which * 2 + static_cast<unsigned>(backend));
  for (const Combination& run : combinations(rig)) {
    const Shape sample = seeds.pick(all_shapes);
    for (const Shape shape : all_shapes) {
      if (quick() && shape != sample) continue;
      conform(runtime, all_cases.at(which), run, shape, seeds.next());
      if (HasFailure()) return;
    }
  }
}

auto choices(Rig rig) {
  return testing::Combine(testing::Values(rig), testing::Range(std::size_t{0}, all_cases.size()),
                          testing::Values(CpuBackend::tbb, CpuBackend::threads));
}

std::string label(const testing::TestParamInfo<Choice>& choice) {
  return all_cases.at(std::get<1>(choice.param)).name +
         ("_" + std::string(name(std::get<2>(choice.param))));
}

INSTANTIATE_TEST_SUITE_P(NoDevice, Conformance, choices(Rig::none), label);
INSTANTIATE_TEST_SUITE_P(Emulated, Conformance, choices(Rig::emulated), label);
INSTANTIATE_TEST_SUITE_P(Gpu, Conformance, choices(Rig::gpu), label);

}  // namespace
}  // namespace yoke::test
