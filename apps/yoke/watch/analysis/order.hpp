// Which GPU work each thread of one process knows to have ended, by CUDA's rules for streams.
//
// Work is numbered as it is sent, and a stream runs its work in order. So what a thread knows is a
// number for each stream. A wait raises those numbers, and threads and events pass them on.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "watch/events/event.hpp"

namespace yoke::watch {

struct Work {
  Event sent;
  /// The `wait_ended` that first covers it, on any thread, once there is one.
  std::shared_ptr<std::optional<Event>> first_wait;
};

class Order {
 public:
  /// For the kinds of event that have no function below. It ignores those that order nothing.
  void take(const Event& event);

  /// Gives the number of its stream, or none if a graph captured the work and it does not run.
  std::optional<std::size_t> send(const Event& work);

  struct Waited {
    Time since = 0;
    bool needless = false;  ///< The thread knew already that all it waited for had ended.
  };
  /// Returns nothing if the call turned out not to wait, as a copy within a GPU does not.
  std::optional<Waited> end_wait(const Event& wait);

  /// The last work of each stream, where the thread does not know it to have ended.
  [[nodiscard]] std::vector<const Work*> unordered_for(std::uint64_t thread) const;

  /// Whether it would know all of that to have ended, had it acquired what was `offered`.
  [[nodiscard]] bool may_know_all(std::uint64_t thread) const;

 private:
  class Frontier {
   public:
    [[nodiscard]] std::uint64_t at(std::size_t stream) const;
    void raise(std::size_t stream, std::uint64_t number);
    /// Returns whether `other` raised any of the numbers.
    bool merge(const Frontier& other);

   private:
    std::vector<std::uint64_t> numbers_;
  };

  struct Stream {
    std::size_t index = 0;
    std::uint64_t context = 0;
    bool legacy = false;
    bool blocking = true;   ///< It and its context's legacy stream wait for each other.
    Frontier done_after{};  ///< All work that is sure to have ended once this stream's has.
    std::uint64_t last_number = 0;
    Work last{};
    const Stream* capture = nullptr;  ///< The stream in which its capture began.
  };

  struct Wait {
    Time since = 0;
    Frontier covers{};
  };

  struct Thread {
    Frontier knows;
    std::optional<Wait> wait;
  };

  /// A CUDA event, a lock, or a thread's start or end.
  struct Object {
    Frontier carries{};
    const Stream* capture = nullptr;
  };

  /// The threads that wait in its present round, and what they know between them.
  struct Barrier {
    std::set<std::uint64_t> waiting;
    Frontier carries;
  };

  void leave_barrier(const Event& event);
  void end_thread(std::uint64_t thread);
  Stream& stream_of(const Event& event);
  Stream& enqueue(const Event& event);
  void begin_wait(const Event& event);
  void end_capture(const Stream& origin);
  void add_streams(Frontier& frontier, std::uint64_t context, bool only_blocking) const;

  /// All but the sides of jobs.
  [[nodiscard]] Frontier kernels_of(const Frontier& all) const;
  [[nodiscard]] Frontier known_to(std::uint64_t thread) const;
  [[nodiscard]] std::vector<const Work*> beyond(const Frontier& known) const;

  std::uint64_t work_count_ = 0;
  Frontier offered_;
  Frontier awaited_;          ///< By any thread.
  Frontier awaited_in_jobs_;  ///< By a thread that worked for a job, as for a run inside it.
  /// By handle, and for a default stream by its context and thread too.
  std::map<std::array<std::uint64_t, 3>, Stream> streams_;
  std::map<std::uint64_t, Thread> threads_;
  std::map<std::uint64_t, Object> objects_;
  std::map<std::uint64_t, Barrier> barriers_;
};

}  // namespace yoke::watch
