#include "watch/probe/send.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>

#include "watch/events/ring.hpp"
#include "watch/probe/gpu.hpp"
#include "watch/probe/m5_trap.hpp"
#include "watch/probe/next.hpp"
#include "watch/probe/python.hpp"
#include "watch/probe/stack.hpp"

namespace yoke::watch {
namespace {

std::atomic<Ring*> ring;
std::uint32_t this_process;

/// Blocks signals and cancellation during a send. A handler that never returned would leave the
/// ring locked, and one that sent an event itself would deadlock.
class Undisturbed {
 public:
  Undisturbed() {
    sigset_t all;
    sigfillset(&all);
    YOKE_NEXT(pthread_sigmask)(SIG_SETMASK, &all, &signals_);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable_);
    active = true;
  }
  Undisturbed(const Undisturbed&) = delete;
  Undisturbed& operator=(const Undisturbed&) = delete;
  ~Undisturbed() {
    active = false;
    pthread_setcancelstate(cancellable_, nullptr);
    YOKE_NEXT(pthread_sigmask)(SIG_SETMASK, &signals_, nullptr);
  }

  /// Stops recursion: another library may wrap a function that a send calls, and read a clock in
  /// it.
  static inline thread_local bool active;

 private:
  KeepErrno keep_;
  sigset_t signals_{};
  int cancellable_ = 0;
};

/// False if the watcher has gone.
bool wait_for_room(Ring& shared, std::uint64_t end) {
  while (end - shared.read.load(std::memory_order_acquire) > Ring::capacity) {
    if (kill(shared.watcher, 0) != 0 && errno == ESRCH) shared.closed = true;
    if (shared.closed) return false;
    usleep(100);
  }
  return true;
}

void write_record(Event event, std::string_view name, std::string_view stack) {
  Ring& shared = *ring;
  const auto size_of = [](std::string_view text) {
    return static_cast<std::uint32_t>(std::min<std::size_t>(text.size(), RingEntry::longest_text));
  };
  RingEntry record{event, size_of(name), size_of(stack)};
  record.event.process = this_process;
  record.event.thread = pthread_self();

  // A writer that died had published whole records only, so there is nothing to repair.
  if (pthread_mutex_lock(&shared.mutex) == EOWNERDEAD) pthread_mutex_consistent(&shared.mutex);
  std::uint64_t at = shared.written.load(std::memory_order_relaxed);
  if (wait_for_room(shared, at + sizeof record + record.name_size + record.stack_size)) {
    record.event.time = now();  // Under the lock, so that the ring is in the order of time.
    shared.put(at, &record, sizeof record);
    shared.put(at, name.data(), record.name_size);
    shared.put(at, stack.data(), record.stack_size);
    shared.written.store(at, std::memory_order_release);
  }
  pthread_mutex_unlock(&shared.mutex);
}

Ring* open_ring() {
  const char* path = std::getenv(ring_variable);  // NOLINT(concurrency-mt-unsafe): before main.
  const int file = path != nullptr ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return nullptr;
  // The path is under /proc/PID. If the watcher has ended, it may now lead to another process's
  // file.
  struct stat status{};
  const bool is_ring = fstat(file, &status) == 0 && status.st_size == sizeof(Ring);
  void* memory = is_ring ? mmap(nullptr, sizeof(Ring), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                         : MAP_FAILED;
  close(file);
  return memory != MAP_FAILED ? static_cast<Ring*>(memory) : nullptr;
}

void begin_process() {
  this_process = getpid();
  send({.kind = Kind::process_began}, program_invocation_short_name);
}

[[gnu::constructor]] void start_probe() {
  const KeepErrno keep;
  find_program();
  ring = open_ring();
  if (!watched()) return;
  begin_process();
  pthread_atfork(nullptr, nullptr, begin_process);
  trap_m5_instructions();
}

[[gnu::destructor]] void end_probe() {
  if (!watched()) return;
  report_unwatched_cuda();
  send({.kind = Kind::process_ended});
}

}  // namespace

bool watched() {
  const Ring* shared = ring.load(std::memory_order_acquire);
  return shared != nullptr && !shared->closed.load(std::memory_order_relaxed);
}

Time now() {
  timespec time{};
  YOKE_NEXT(clock_gettime)(CLOCK_MONOTONIC, &time);
  return static_cast<Time>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

void send(Event event, std::string_view name, std::string_view stack) {
  if (!watched() || Undisturbed::active) return;
  const Undisturbed undisturbed;
  write_record(event, name, stack);
}

void send_from_here(const Event& event, std::string_view name) {
  if (!watched() || Undisturbed::active) return;
  const Undisturbed undisturbed;
  StackText stack;
  add_own_frames(stack);
  write_record(event, name, stack.view().empty() ? last_python_line() : stack.view());
}

}  // namespace yoke::watch
