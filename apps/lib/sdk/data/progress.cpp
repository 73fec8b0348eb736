#include "sdk/data/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <utility>

namespace yoke::cli {
namespace {

// A shorter wait would flash a bar for jobs that nobody has to wait for.
constexpr std::chrono::milliseconds first_frame{500};
constexpr std::chrono::milliseconds between_frames{200};
constexpr std::size_t widest_bar = 30;

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

/// The cursor goes back to the start, so that a log line covers the bar instead of following it.
void draw(const std::string& line) {
  static_cast<void>(std::fputs(("\r" + line + "\x1b[K\r").c_str(), stderr));
}

std::string clock_text(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::min(seconds + 0.5, 1e9));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

ProgressBar::ProgressBar(std::string label, std::uint64_t total_bytes)
    : label_(std::move(label)), total_(std::max<std::uint64_t>(total_bytes, 1)) {
  if (isatty(STDERR_FILENO) == 0) return;
  painter_ = std::jthread([this](const std::stop_token& stop) { keep_drawing(stop); });
}

void ProgressBar::keep_drawing(const std::stop_token& stop) const {
  std::mutex mutex;
  std::condition_variable_any woken;
  std::unique_lock lock(mutex);
  const auto ends_within = [&](std::chrono::milliseconds time) {
    return woken.wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
  };
  if (ends_within(first_frame)) return;
  for (bool ended = false; !ended; ended = ends_within(between_frames)) {
    draw(line(terminal_columns() - 1));
  }
  draw("");
}

std::string ProgressBar::line(std::size_t columns) const {
  // The tasks of a GPU that fails are counted twice.
  const auto done = static_cast<double>(std::min(done_.load(std::memory_order_relaxed), total_));
  const auto total = static_cast<double>(total_);
  const double rate = done / std::chrono::duration<double>(Clock::now() - start_).count();
  const std::string figures =
      fmt::format("{:3}% of {:.1f} GB, {:.2f} GB/s, {} left", static_cast<int>(100 * done / total),
                  total / 1e9, rate / 1e9, done > 0 ? clock_text((total - done) / rate) : "?");
  const std::size_t taken = label_.size() + figures.size() + 4;
  const std::size_t width = std::min(widest_bar, columns - std::min(columns, taken));
  std::string bar(static_cast<std::size_t>(static_cast<double>(width) * done / total), '#');
  bar.resize(width, '.');
  return fmt::format("{} [{}] {}", label_, bar, figures).substr(0, columns);
}

}  // namespace yoke::cli
