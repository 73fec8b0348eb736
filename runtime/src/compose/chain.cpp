// A chain's queue: when its loops must run, and what becomes of a failure.
#include "yoke/chain.hpp"

#include <spdlog/fmt/fmt.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "base/on_exit.hpp"
#include "compose/tiler.hpp"
#include "transfer/aliases.hpp"

namespace yoke {
namespace detail {
namespace {

/// Enough for some hundreds of steps of a solver to go together.
constexpr std::size_t most_queued_loops = 4096;
/// A queue keeps its Arrays alive, and a program may make new ones for each step.
constexpr std::size_t most_queued_arrays = std::size_t{2} * max_uses;

/// Whether it is an address on a stack or a heap. Lower and higher words are taken for numbers.
bool is_mapped(const void* word) {
  const auto address = reinterpret_cast<std::uintptr_t>(word);
  if (address >> 40 == 0 || address >> 56 != 0) return false;
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  unsigned char is_in_memory = 0;
  return mincore(displace(nullptr, address - address % page), 1, &is_in_memory) == 0;
}

/// A loop can wait only if it reaches nothing but its Arrays, since yoke sees every use of those.
bool can_wait(const Loop& loop) {
  // A real GPU reaches no other memory unless it is declared, and nvcc adds a pointer of its own.
  const bool may_refer = !loop.has_gpu_body(false);
  return loop.can_be_tiled() && std::ranges::none_of(loop.code().words(), [&](const void* word) {
           return is_registered(word) || (may_refer && is_mapped(word));
         });
}

/// From a handler.
[[noreturn]] void rethrow_from(const std::string& where) {
  const std::string message = where + ": " + message_of(std::current_exception());
  try {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const BufferUndefined&) {
    std::throw_with_nested(BufferUndefined(message));
  } catch (const GpuError&) {
    std::throw_with_nested(GpuError(message));
  } catch (...) {
    std::throw_with_nested(Error(message));
  }
}

/// The chain's state runs the parts itself, as the program goes.
struct ChainJob final : Composite {
  [[nodiscard]] Plan plan() const override { return {.name = "chain"}; }
  [[nodiscard]] bool has_gpu_body(bool /*emulated*/) const override { return true; }
  void conduct(CompositeRun& /*run*/) override {}
};

}  // namespace

class ChainState final : public Backlog, public std::enable_shared_from_this<ChainState> {
 public:
  ChainState(const std::shared_ptr<Engine>& engine, const RunOptions& options)
      : run_(std::make_unique<CompositeRun>(engine, std::make_shared<ChainJob>(), options)) {
    run_->open();
  }

  [[nodiscard]] bool inherited() const { return origin_.inherited(); }

  QueuedValue enqueue(std::shared_ptr<Loop> loop) {
    const bool waits = can_wait(*loop);
    for (const auto& [access] : waits ? loop->uses() : std::span<const Access>()) {
      const bool writes = access.writes();
      settle_aliases(access.memory, writes, {});
      access.memory.array->catch_up(writes, this);
    }
    const std::unique_lock lock = take();
    require_open();
    check(*loop);
    if (!waits) run_queue();

    const auto fold =
        loop->code().fold_bytes != 0 ? std::make_shared<std::vector<std::byte>>() : nullptr;
    for (const auto& [access] : waits ? loop->uses() : std::span<const Access>())
      defer(*access.memory.array, access.writes());
    folds_.push_back(fold);
    loops_.push_back(std::move(loop));
    if (!waits || loops_.size() == most_queued_loops || deferred_.size() > most_queued_arrays)
      run_queue();
    return {fold ? shared_from_this() : nullptr, fold};
  }

  Report run(const std::shared_ptr<AnyWorkload>& part) {
    const std::unique_lock lock = take();
    require_open();
    if (const auto* many = dynamic_cast<const Composite*>(part.get())) many->refuse_as_part();
    run_queue();
    Report report;
    const OnExit ended = begin_running();
    run_->attempt([&] { report = run_->run_part(part, run_->policy()); });
    failure_ = run_->failure();
    throw_if_failed();
    return report;
  }

  void catch_up() override {
    if (runner_ == std::this_thread::get_id()) return;  // These are its own parts.
    const std::unique_lock lock = take();
    run_queue();
  }

  const std::byte* value_of(const std::vector<std::byte>& fold) {
    if (runner_ == std::this_thread::get_id() && !fold.empty()) return fold.data();
    const std::unique_lock lock = take();
    if (fold.empty()) run_queue();
    return fold.data();
  }

  Report finish() {
    const std::unique_lock lock = take();
    if (run_) {
      attempt_queue();
      const OnExit ended = begin_running();
      const std::unique_ptr<CompositeRun> run = std::move(run_);
      run->conduct();
      try {
        report_ = run->finish();
      } catch (...) {
        failure_ = std::current_exception();
      }
    }
    throw_if_failed();
    return report_;
  }

  /// For the destructor of its Chain.
  void drop() noexcept {
    const std::scoped_lock lock(mutex_);
    if (!run_) return;
    attempt_queue();
    const OnExit ended = begin_running();
    run_->conduct();
    if (failure_is_told_) run_->attempt([&] { run_->finish(); });
    failure_ = run_->failure();
    run_.reset();
  }

 private:
  std::unique_lock<std::mutex> take() {
    if (inherited()) throw Unsupported("this Chain was made before the process was forked");
    // Any thread but the chain's own may be working for it, and so must not wait for it.
    const std::thread::id runner = runner_, self = std::this_thread::get_id();
    if (runner == self || (runner != std::thread::id() && self != owner_)) {
      throw InvalidArgument(
          "a chain, or an Array that it names, cannot be used while the chain's loops are running");
    }
    return std::unique_lock(mutex_);
  }

  /// Until the result is destroyed, this thread calls bodies and observers with the mutex held.
  OnExit<std::function<void()>> begin_running() {
    runner_ = std::this_thread::get_id();
    return OnExit<std::function<void()>>([this] { runner_ = std::thread::id(); });
  }

  /// Throws what running the loop by itself would, before any of it ran.
  void check(const Loop& loop) const {
    Engine& engine = *run_->engine();
    const RunOptions& options = run_->options();
    for (const auto& [access] : loop.uses()) require_own_array(access.memory.array, *engine.arrays);
    // To make a plan is slow, and a loop seldom meets an obstacle that its chain did not.
    const bool has_body = engine.planner.suits_gpus(loop) || run_->may_do_without_gpu() ||
                          run_->policy() == Policy::cpu;
    if (has_body && options.launch != Launch::resident) return;
    const std::string found = obstacle(loop, loop.plan(), {}, options, engine.options);
    if (!found.empty()) throw Unsupported(found);
  }

  void defer(ArrayState& array, bool writes) {
    const auto [entry, is_new] = deferred_.try_emplace(&array, writes);
    if (!is_new && (entry->second || !writes)) return;
    entry->second = writes;
    array.defer(shared_from_this(), writes);
  }

  void throw_if_failed() {
    if (!failure_) return;
    failure_is_told_ = true;
    std::rethrow_exception(failure_);
  }

  void require_open() {
    throw_if_failed();
    if (!run_) throw InvalidArgument("a chain takes no more loops once it has finished");
  }

  void run_queue() {
    attempt_queue();
    throw_if_failed();
  }

  /// It empties the queue, even if a loop fails.
  void attempt_queue() noexcept {
    if (loops_.empty()) return;
    const OnExit ended = begin_running();
    Tiler tiler(*run_, loops_);
    run_->attempt([&] {
      try {
        tiler.run();
      } catch (...) {
        rethrow_from(describe(tiler.suspects()));
      }
    });
    failure_ = run_->failure();
    for (std::size_t at = 0; at < tiler.ended(); ++at) {
      if (folds_[at])
        folds_[at]->assign(loops_[at]->total(),
                           loops_[at]->total() + loops_[at]->code().fold_bytes);
    }
    for (const auto& [array, writes] : deferred_) array->undefer(*this);
    deferred_.clear();
    first_number_ += loops_.size();
    folds_.clear();
    loops_.clear();
  }

  [[nodiscard]] std::string describe(Range places) const {
    const std::uint64_t first = first_number_ + places.begin;
    if (places.size() > 1)
      return fmt::format("in loops {} to {} of the chain", first, first + places.size() - 1);
    return fmt::format("in loop {} of the chain ({})", first, loops_[places.begin]->name());
  }

  Origin origin_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<std::thread::id> runner_;  ///< The thread that is running the queue, if any.
  std::mutex mutex_;                     ///< Guards all below.
  std::unique_ptr<CompositeRun> run_;    ///< Null once it has finished.
  std::vector<std::shared_ptr<Loop>> loops_;
  std::vector<std::shared_ptr<std::vector<std::byte>>> folds_;
  std::uint64_t first_number_ =
      0;  ///< That of the first in the queue, among all the chain's loops.
  std::map<ArrayState*, bool> deferred_;  ///< The loops' Arrays, and whether they write each.
  Report report_;
  std::exception_ptr failure_;
  bool failure_is_told_ = false;
};

QueuedValue enqueue(Chain& chain, std::shared_ptr<Loop> loop) {
  return chain.state_->enqueue(std::move(loop));
}

const std::byte* QueuedValue::get() const { return chain->value_of(*fold); }

}  // namespace detail

Chain::Chain(Runtime& runtime, const RunOptions& options)
    : state_(std::make_shared<detail::ChainState>(detail::Engine::of(runtime), options)) {}

Chain::~Chain() {
  if (state_->inherited()) {
    // To finish it would wait for threads that are in another process, so it is left to lie.
    static_cast<void>(new (std::nothrow) std::shared_ptr(std::move(state_)));
  } else {
    state_->drop();
  }
}

Report Chain::run(const WorkloadRef& workload) { return state_->run(workload.job_); }

Report Chain::finish() { return state_->finish(); }

}  // namespace yoke
