// A progress bar, for a person who is waiting at a terminal.
#pragma once

#include <atomic>
#include <cstdint>
#include <stop_token>
#include <string>
#include <thread>

#include "yoke/observer.hpp"

namespace yoke::cli {

/// Draws on stderr, if that is a terminal and the job proves long, and erases itself at the end.
class ProgressBar {
 public:
  ProgressBar(std::string label, std::uint64_t total_bytes);

  /// Any thread may call it.
  void advance(std::uint64_t bytes) {
    done_.fetch_add(bytes, std::memory_order_relaxed);  // Relaxed: it publishes only itself.
  }

 private:
  void keep_drawing(const std::stop_token& stop) const;
  [[nodiscard]] std::string line(std::size_t columns) const;

  std::string label_;
  std::uint64_t total_;
  Clock::time_point start_ = Clock::now();
  std::atomic<std::uint64_t> done_{0};
  std::jthread painter_;  // Last, so that it ends first.
};

}  // namespace yoke::cli
