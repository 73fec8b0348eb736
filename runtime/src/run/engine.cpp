#include "run/engine.hpp"

#include "base/cores.hpp"
#include "base/default_logger.hpp"

namespace yoke::detail {
namespace {

RuntimeOptions with_defaults(RuntimeOptions options) {
  validate(options);
  if (options.threads == 0) options.threads = usable_cores();
  if (!options.logger) options.logger = default_logger();
  return options;
}

// oneTBB counts the cores that the main thread is bound to, and its threads keep that binding.
std::unique_ptr<CpuPool> make_pool(const RuntimeOptions& options) {
  const bool on_tbb = options.cpu_backend == CpuBackend::tbb && !bound_by_openmp();
  return on_tbb ? make_tbb_pool(options.threads) : make_thread_pool(options.threads);
}

}  // namespace

Engine::Engine(RuntimeOptions given)
    : options(with_defaults(std::move(given))),
      pool(make_pool(options)),
      arrays(std::make_shared<ArrayCache>(options.gpu_memory, options.logger)) {}

}  // namespace yoke::detail
