#include "framework/program/interrupt.hpp"

#include <pthread.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace yoke::cli {
namespace {

// A longer grace lets a slower run end in good order, but keeps the user waiting.
constexpr std::chrono::milliseconds interrupt_grace{1500};

}  // namespace

Interrupt::Interrupt() {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  watcher_ = std::thread([this, ended = ended_.get_future()] { watch(ended); });
}

Interrupt::~Interrupt() {
  ended_.set_value();
  pthread_kill(watcher_.native_handle(), SIGINT);
  watcher_.join();
}

void Interrupt::watch(const std::future<void>& ended) {
  int signal = 0;
  sigwait(&signals_, &signal);
  source_.request_stop();
  if (ended.wait_for(interrupt_grace) == std::future_status::ready) return;
  static_cast<void>(std::fputs("yoke: interrupted: the work was cancelled\n", stderr));
  std::_Exit(EXIT_FAILURE);
}

}  // namespace yoke::cli
