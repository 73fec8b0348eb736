#include "run/engine.hpp"

#include "base/default_logger.hpp"

namespace yoke::detail {
namespace {

RuntimeOptions with_defaults(RuntimeOptions options) {
  validate(options);
  if (options.threads == 0) options.threads = usable_cores();
  if (!options.logger) options.logger = default_logger();
  return options;
}

}  // namespace

Engine::Engine(RuntimeOptions given)
    : options(with_defaults(std::move(given))),
      pool(options.cpu_backend == CpuBackend::tbb ? make_tbb_pool(options.threads)
                                                  : make_thread_pool(options.threads)),
      arrays(std::make_shared<ArrayCache>(options.gpu_memory, options.logger)) {}

}  // namespace yoke::detail
