// One of a runtime's GPUs: its device, once started, and the two threads that serve it.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "base/work_queue.hpp"
#include "device/device.hpp"
#include "memory/scratch_pool.hpp"

namespace yoke::detail {

class Gpu {
 public:
  Gpu(unsigned index, std::function<std::unique_ptr<Device>()> open);

  /// Its place among the runtime's devices.
  [[nodiscard]] unsigned index() const { return index_; }

  /// Starts the device in the background, if nobody has yet.
  void start();
  /// Starts it and waits. Whether it works.
  bool await_start();
  /// These two never wait, and both are false until the start has ended.
  [[nodiscard]] bool working() const { return state_.load() == State::working; }
  [[nodiscard]] bool broken() const { return state_.load() == State::broken; }

  void mark_broken(std::string reason);
  [[nodiscard]] std::string why_broken();

  /// These two need a GPU that is working, or once was.
  [[nodiscard]] Device& device() const { return *device_; }
  Mailbox& mailbox();

  /// A run calls these as it asks for a turn, and as that ends or is withdrawn. The first says
  /// whether another run is ahead of it.
  bool join_queue() { return queued_runs_.fetch_add(1) != 0; }
  void leave_queue() { --queued_runs_; }
  /// Whether any run has a turn or has asked for one.
  [[nodiscard]] bool busy() const { return queued_runs_.load() != 0; }
  /// Whether an item other than this one is having its turn.
  [[nodiscard]] bool held_against(const WorkItem& item) const {
    const WorkItem* const holder = holder_.load();
    return holder != nullptr && holder != &item && queued_runs_.load() > 1;
  }

  /// Runs `item` on the driver thread, after the start and the items before it.
  void take_turn(std::shared_ptr<WorkItem> item);
  /// Does both on this thread, which saves waking the driver. False if the GPU is busy.
  bool take_turn_here(WorkItem& item);
  /// Runs `item` on the thread that never calls CUDA, and so is never blocked by it.
  void accompany(std::shared_ptr<WorkItem> item);

 private:
  enum class State : std::uint8_t { cold, working, broken };

  void hold(WorkItem& item);
  /// Lets the calling thread answer the GPU promptly on a busy core.
  void hurry() const;

  unsigned index_;
  std::atomic<State> state_{State::cold};
  std::unique_ptr<Device> device_;
  Scratch mailbox_{sizeof(Mailbox)};
  std::once_flag start_posted_;
  WorkItem start_;
  std::mutex reason_mutex_;
  std::string reason_;
  std::atomic<unsigned> queued_runs_{0};
  std::mutex turn_;
  std::atomic<const WorkItem*> holder_{nullptr};
  // Last, so that the threads end before anything that they use.
  WorkQueue companion_;
  WorkQueue driver_;
};

}  // namespace yoke::detail
