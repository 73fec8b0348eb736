#include "base/process.hpp"

#include <pthread.h>

#include <mutex>
#include <system_error>
#include <vector>

#include "base/on_exit.hpp"
#include "yoke/error.hpp"

namespace yoke::detail {
namespace {

/// It changes only while the child has one thread.
std::uint64_t fork_count = 0;

[[gnu::constructor]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { ++fork_count; });
}

}  // namespace

Origin::Origin() : forks_(fork_count) {}

bool Origin::inherited() const { return forks_ != fork_count; }

bool is_forked() { return fork_count != 0; }

std::thread start_thread(std::function<void()> body) {
  try {
    return std::thread(std::move(body));
  } catch (const std::system_error& error) {
    throw Error("cannot start a thread (" + error.code().message() +
                "): the process is at a limit on its threads (ulimit -u, or a container's) or on "
                "its memory (ulimit -v); raise that, or ask for fewer threads");
  }
}

void require_room_for_threads(unsigned count) {
  std::mutex gate;
  std::vector<std::thread> threads;
  threads.reserve(count);
  const OnExit join([&] {
    for (std::thread& thread : threads) thread.join();
  });
  const std::scoped_lock closed(gate);
  while (threads.size() < count) {
    threads.push_back(start_thread([&] { const std::scoped_lock passing(gate); }));
  }
}

}  // namespace yoke::detail
