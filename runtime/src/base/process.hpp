// What a fork, or a limit on the process, does to threads.
#pragma once

#include <cstdint>
#include <functional>
#include <thread>

namespace yoke::detail {

/// Remembers the process that made it. A forked child has none of its parent's threads.
class Origin {
 public:
  Origin();
  /// Whether this process is a fork of that one.
  [[nodiscard]] bool inherited() const;

 private:
  std::uint64_t forks_;
};

/// Whether this process was forked, with no exec, from one that had loaded yoke.
bool is_forked();

/// Throws an Error that names the likely limits if the system refuses.
std::thread start_thread(std::function<void()> body);

/// Starts this many threads at once and ends them, so as to throw the same.
void require_room_for_threads(unsigned count);

}  // namespace yoke::detail
