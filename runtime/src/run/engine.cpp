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
// Nor does it survive a fork.
std::unique_ptr<CpuPool> make_pool(const RuntimeOptions& options) {
  const bool on_tbb = options.cpu_backend == CpuBackend::tbb && !bound_by_openmp() && !is_forked();
  return on_tbb ? make_tbb_pool(options.threads) : make_thread_pool(options.threads);
}

}  // namespace

Engine::Engine(RuntimeOptions given)
    : options(with_defaults(std::move(given))),
      pool(make_pool(options)),
      arrays(std::make_shared<ArrayCache>(options.gpu_memory, options.logger)) {}

std::shared_ptr<Engine> Engine::make(RuntimeOptions options) {
  return {new Engine(std::move(options)), [](Engine* engine) {
            delete engine->heir_.exchange(nullptr);
            if (!engine->origin.inherited()) delete engine;
          }};
}

const std::shared_ptr<Engine>& Engine::of(const Runtime& runtime) {
  const std::shared_ptr<Engine>* engine = &runtime.engine_;
  while ((*engine)->origin.inherited()) {
    std::atomic<std::shared_ptr<Engine>*>& heir = (*engine)->heir_;
    if (heir == nullptr) {
      auto* const made = new std::shared_ptr<Engine>(make((*engine)->options));
      if (std::shared_ptr<Engine>* none = nullptr; !heir.compare_exchange_strong(none, made))
        delete made;
    }
    engine = heir;
  }
  return *engine;
}

}  // namespace yoke::detail
