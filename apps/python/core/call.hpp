// One call from Python: where it runs and how, and what it leaves behind.
#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "yoke/runtime.hpp"

namespace yoke::python {

namespace nb = nanobind;

/// Runs `work` without the GIL. If it may take long, a signal's handler gets to run meanwhile, and
/// what that raises stops the work.
void without_gil(bool may_take_long, const std::function<void(std::stop_token)>& work);

/// Whether a run of about that many steps may, with the loops that it may have to wait for.
bool may_take_long(double steps);

/// For a body, between its cells. If this is the thread that called without_gil, a signal's handler
/// gets to run now and then. Throws Cancelled if that raises.
void heed_signals();

/// The loops that a chain holds back. Any call may have to run them, and Ctrl-C then stops them.
struct Backlog {
  static std::shared_ptr<Backlog> of_this_thread();

  std::stop_source stop;
  // In sequential order, though they only guide a choice of thread.
  std::atomic<std::uint64_t> loops{0};
  std::atomic<double> steps{0};
};

/// A new one is its thread's latest.
struct Call {
  explicit Call(std::shared_ptr<Runtime> on);
  Call(std::shared_ptr<Runtime> on, std::string_view policy, std::optional<double> alpha,
       std::string_view launch, std::optional<double> timeout, const nb::tuple& watchers);

  using Work = std::function<void(const RunOptions&)>;

  /// `steps` is about how many bytes it reads or multiplies it makes.
  void run(double steps, const Work& work) const;
  /// For one of yoke's own workloads, which makes so many `passes` over its `data`.
  void run(const View& data, const Work& work, double passes = 1) const;

  void make_latest() const;
  /// That of its last run.
  [[nodiscard]] std::optional<Report>& report() const { return *report_; }

  std::shared_ptr<Runtime> runtime;
  RunOptions options;
  nb::tuple observers;

 private:
  void run(double steps, std::optional<Stream> stream, const Work& work) const;

  std::shared_ptr<std::optional<Report>> report_ = std::make_shared<std::optional<Report>>();
};

/// The one of `values` that has this name.
template <class Values>
auto chosen(const char* argument, const Values& values, std::string_view text) {
  for (const auto value : values) {
    if (name(value) == text) return value;
  }
  std::string names;
  for (const auto value : values)
    names += (names.empty() ? "'" : ", '") + std::string(name(value)) + "'";
  throw InvalidArgument(std::string(argument) + " must be one of " + names + ", not '" +
                        std::string(text) + "'");
}

/// Raises TypeError unless it is a Stats or a Trace.
Observer* observer_in(nb::handle object);

void bind_calls(nb::module_& module);
void bind_counts(nb::module_& module);
void bind_loops(nb::module_& module);
void bind_observers(nb::module_& module);
void bind_operands(nb::module_& module);
void bind_operations(nb::module_& module);
void bind_plugins(nb::module_& module);
void bind_products(nb::module_& module);
void bind_usual_counts(nb::module_& module);
void bind_usual_operations(nb::module_& module);

}  // namespace yoke::python
