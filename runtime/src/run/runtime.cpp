#include "yoke/runtime.hpp"

#include "run/composite.hpp"
#include "run/execution.hpp"

namespace yoke {
namespace {

std::unique_ptr<detail::Running> start(const Runtime& runtime,
                                       const std::shared_ptr<detail::AnyWorkload>& job,
                                       const RunOptions& options) {
  const std::shared_ptr<detail::Engine>& engine = detail::Engine::of(runtime);
  if (auto composite = std::dynamic_pointer_cast<detail::Composite>(job)) {
    return std::make_unique<detail::CompositeRun>(engine, std::move(composite), options);
  }
  return std::make_unique<detail::Execution>(engine, job, options);
}

}  // namespace

Run::Run(std::unique_ptr<detail::Running> execution) : execution_(std::move(execution)) {}
Run::Run(Run&& other) noexcept = default;
Run& Run::operator=(Run&& other) noexcept = default;
Run::~Run() {
  // To finish it would wait for threads that are in another process.
  if (execution_ && execution_->inherited())
    static_cast<void>(execution_.release());  // NOLINT(*-unused-return-value)
}

void Run::wait_cpu() { execution().wait_cpu(); }
void Run::wait_gpu() { execution().wait_gpu(); }
Report Run::finish() { return execution().finish(); }
TaskCounts Run::progress() const { return execution().progress(); }

detail::Running& Run::execution() const {
  if (!execution_) throw Error("this Run has been moved from");
  if (execution_->inherited())
    throw Unsupported("this Run was launched before the process was forked");
  return *execution_;
}

Runtime::Runtime(RuntimeOptions options) : engine_(detail::Engine::make(std::move(options))) {}

Runtime::~Runtime() = default;

Report Runtime::run(const WorkloadRef& workload, const RunOptions& options) {
  return start(*this, workload.job_, options)->run();
}

Run Runtime::launch(const WorkloadRef& workload, const RunOptions& options) {
  auto execution = start(*this, workload.job_, options);
  execution->launch();
  return Run(std::move(execution));
}

Support Runtime::supports(const WorkloadRef& workload, const RunOptions& options) {
  detail::Engine& engine = *detail::Engine::of(*this);
  const RunOptions implied = detail::with_implied_policy(options);
  const Plan plan = detail::validated(workload.plan(), implied);
  const std::vector<detail::Operand> operands = detail::operands_of(plan);
  detail::require_own_arrays(operands, *engine.arrays);
  return {engine.planner.admit(*workload.job_, plan, operands, implied).obstacle};
}

std::vector<GpuInfo> Runtime::gpus() {
  std::vector<GpuInfo> infos;
  for (const detail::Gpu* gpu : detail::Engine::of(*this)->gpus.await_working())
    infos.push_back(gpu->device().info());
  return infos;
}

std::string Runtime::why_no_gpu() { return detail::Engine::of(*this)->gpus.why_none_works(); }

unsigned Runtime::threads() const { return engine_->options.threads; }

const std::shared_ptr<spdlog::logger>& Runtime::logger() const { return engine_->options.logger; }

}  // namespace yoke
