// Turns Ctrl-C and SIGTERM into a stop request.
#pragma once

#include <future>
#include <stop_token>
#include <thread>

namespace yoke::cli {

/// Make it before any other thread, so that they all leave the signals to it. Work that watches no
/// token, such as reading a file, is not waited for: the process exits with status 1 soon after.
class Interrupt {
 public:
  explicit Interrupt(std::stop_source source);
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt();

 private:
  void watch(const std::future<void>& ended);

  std::stop_source source_;
  std::promise<void> ended_;
  std::thread watcher_;
};

}  // namespace yoke::cli
