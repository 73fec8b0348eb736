#include "sdk/program/interrupt.hpp"

#include <pthread.h>
#include <semaphore.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "yoke/error.hpp"

namespace yoke::cli {
namespace {

// A longer grace lets a slower run end in good order, but keeps the user waiting.
constexpr std::chrono::milliseconds interrupt_grace{1500};
constexpr std::array stop_signals{SIGINT, SIGTERM};

// A signal handler may post to a semaphore, and do little else. sigwait would be shorter, but
// gem5's syscall emulation does not survive it.
sem_t woken;

void mask_stop_signals(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : stop_signals) sigaddset(&signals, number);
  pthread_sigmask(how, &signals, nullptr);
}

}  // namespace

Interrupt::Interrupt(std::stop_source source) : source_(std::move(source)) {
  sem_init(&woken, 0, 0);
  mask_stop_signals(SIG_BLOCK);
  for (const int number : stop_signals) {
    static_cast<void>(std::signal(number, [](int) { sem_post(&woken); }));
  }
  try {
    watcher_ = std::thread([this, ended = ended_.get_future()] { watch(ended); });
  } catch (const std::system_error& error) {
    throw Error(
        "cannot start a thread (" + error.code().message() +
        "): the process is at a limit on its threads (ulimit -u) or its memory (ulimit -v)");
  }
}

Interrupt::~Interrupt() {
  ended_.set_value();
  sem_post(&woken);
  watcher_.join();
}

void Interrupt::watch(const std::future<void>& ended) {
  mask_stop_signals(SIG_UNBLOCK);
  while (sem_wait(&woken) != 0) {
  }
  source_.request_stop();
  if (ended.wait_for(interrupt_grace) == std::future_status::ready) return;
  static_cast<void>(std::fputs("yoke: interrupted: the work was cancelled\n", stderr));
  std::_Exit(EXIT_FAILURE);
}

}  // namespace yoke::cli
