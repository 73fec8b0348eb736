// What a plain run and a run of several parts have in common: how they look from outside.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "base/stop_signal.hpp"
#include "base/watcher.hpp"
#include "run/engine.hpp"

namespace yoke::detail {

/// See AnyWorkload::gives_way.
class GpuHeld : public Error {
 public:
  using Error::Error;
};

/// Call run(), or else launch() and in the end finish().
class Running {
 public:
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  virtual ~Running() = default;

  /// The calling thread works too.
  virtual Report run() = 0;

  virtual void launch() = 0;
  virtual void wait_cpu() = 0;
  virtual void wait_gpu() = 0;
  virtual Report finish() = 0;

  [[nodiscard]] virtual TaskCounts progress() const = 0;
  [[nodiscard]] bool inherited() const { return engine_->origin.inherited(); }

 protected:
  Running(std::shared_ptr<Engine> engine, RunOptions options);

  /// Tells the observers, with what the engine and the options say filled in.
  void announce(Region region);
  void pass(SyncPoint point);
  void announce_end(const Report& report);
  /// For a destructor.
  void finish_if_dropped(const std::string& name) noexcept;

  Clock::time_point start_ = Clock::now();
  std::shared_ptr<Engine> engine_;
  RunOptions options_;
  StopSignal stop_signal_;
  std::optional<Report> report_;
  std::unique_ptr<WatchedRun> watched_;  ///< Null unless `yoke watch` runs the program.

 private:
  std::array<bool, 4> passed_{};
  bool begun_ = false;
};

std::string message_of(const std::exception_ptr& thrown);

/// Report::device.
std::string device_names(const std::vector<GpuReport>& gpus);

}  // namespace yoke::detail
