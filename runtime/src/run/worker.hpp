// One CPU worker's part in a run.
#pragma once

#include <memory>

#include "run/run_state.hpp"

namespace yoke::detail {

class Worker final : ClaimContext {
 public:
  Worker(const RunState& run, unsigned index) : run_(run), lane_{Side::cpu, index} {}

  [[nodiscard]] Lane lane() const { return lane_; }

  /// Makes one claim and runs it. False if there was none to be had.
  bool work_once();
  void merge();

 private:
  bool cancelled() override;
  [[nodiscard]] bool has_flags() const override { return run_.flags != nullptr; }
  void publish(std::uint64_t task, std::uint64_t value) override;
  std::uint64_t read(std::uint64_t task) override;
  bool wait(Range tasks) override;
  void require_published(const char* by_when);

  const RunState& run_;
  Lane lane_;
  Range tasks_;
  bool aborted_ = false;
  std::unique_ptr<CpuBody> body_;
  std::shared_ptr<void> input_buffer_;  ///< For streamed input.
  CacheLineGap gap_;
};

}  // namespace yoke::detail
