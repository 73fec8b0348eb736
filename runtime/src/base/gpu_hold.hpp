// A run that holds a GPU may need its CPU workers in order to go on. If one of their bodies started
// a run that waited for a GPU, each would wait for the other. So the outer run gives its GPUs up if
// it can do without them, and otherwise the inner one stays on the CPU.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace yoke::detail {

/// A run's hold on its GPUs.
class GpuHold {
 public:
  /// When it can still be given up.
  enum class Yields : std::uint8_t { never, until_called, always };

  /// Within the hold that this thread works under, if there is one.
  explicit GpuHold(Yields yields) : yields_(yields), outer_(current()) {}

  /// True for the first call, unless they have been given up.
  bool call() {
    State expected = State::on_call;
    return state_.compare_exchange_strong(expected, State::called);
  }
  [[nodiscard]] bool on_call() const { return state_.load() == State::on_call; }
  [[nodiscard]] bool given_up() const { return state_.load() == State::given_up; }

  /// Whether this hold and those around it can be given up.
  [[nodiscard]] bool yields() const {
    for (const GpuHold* hold = this; hold != nullptr; hold = hold->outer_.get()) {
      if (!hold->yields_in(hold->state_.load())) return false;
    }
    return true;
  }
  /// False if one of them no longer can.
  bool give_up() {
    for (GpuHold* hold = this; hold != nullptr; hold = hold->outer_.get()) {
      for (State state = hold->state_.load(); state != State::given_up;) {
        if (!hold->yields_in(state)) return false;
        hold->state_.compare_exchange_weak(state, State::given_up);
      }
    }
    return true;
  }

  /// That of the run for which this thread is working; or null.
  static std::shared_ptr<GpuHold> current() { return slot() != nullptr ? *slot() : nullptr; }
  /// For threads that a GPU's turn cannot end without.
  static const std::shared_ptr<GpuHold>& firm() {
    static const auto hold = std::make_shared<GpuHold>(Yields::never);
    return hold;
  }

  /// Puts this thread under a hold, which may be null and must outlive the scope.
  class Scope {
   public:
    explicit Scope(const std::shared_ptr<GpuHold>& hold) : before_(std::exchange(slot(), &hold)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { slot() = before_; }

   private:
    const std::shared_ptr<GpuHold>* before_;
  };

 private:
  enum class State : std::uint8_t { on_call, called, given_up };

  [[nodiscard]] bool yields_in(State state) const {
    return yields_ == Yields::always || (yields_ == Yields::until_called && state != State::called);
  }
  static const std::shared_ptr<GpuHold>*& slot() {
    thread_local const std::shared_ptr<GpuHold>* hold = nullptr;
    return hold;
  }

  Yields yields_;
  std::shared_ptr<GpuHold> outer_;
  std::atomic<State> state_{State::on_call};
};

}  // namespace yoke::detail
