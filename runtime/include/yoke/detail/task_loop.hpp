// The device's half of the protocol in docs/protocol.md. A kernel, an NVRTC kernel and the
// emulated device all run this code; they differ only in the Machine that they give it.
//
// A Machine has:
//   leads()                    true on one thread of the block
//   all(bool), broadcast(x)    block barriers that carry a value
//   load, load_acquire, store_release   on words that the host sees too
//   fetch_add                  on words that only the device sees
//   nanoseconds(), pause()
//   step(name)                 lets the emulated device delay or fail each step
#pragma once

#include <cstdint>

#include "yoke/range.hpp"

#ifdef __CUDACC__
#define YOKE_IN_BLOCK __device__ __forceinline__
#else
#define YOKE_IN_BLOCK inline
#endif

namespace yoke::detail {

using Word = std::uint64_t;

/// A tile flag is 0 until its task publishes a value.
YOKE_HD constexpr Word flag_for(std::uint64_t value) { return value << 1 | 1; }
YOKE_HD constexpr std::uint64_t value_of(Word flag) { return flag >> 1; }

/// Why a block left before its work was done.
enum class GaveUp : std::uint8_t { no, aborted, no_heartbeat, broke_flag_rules };

/// Mapped host memory through which a feeder and its GPU talk. A read-modify-write is not atomic
/// across PCIe, so each word is written by one side only, and by plain stores.
struct Mailbox {
  /// The most tickets that can be out at once. Ticket t uses entry t % capacity of each ring.
  static constexpr std::uint64_t capacity = 4096;
  static constexpr Word open = ~Word{0};

  /// An order's word holds a task and the ring's lap, which tells it from the order it replaces.
  YOKE_HD static constexpr Word order_for(std::uint64_t ticket, std::uint64_t task) {
    return (ticket / capacity + 1) << 48 | task;
  }
  YOKE_HD static constexpr std::uint64_t task_of(Word order) { return order << 16 >> 16; }

  // NOLINTBEGIN(*-avoid-c-arrays): NVRTC has no std::array.

  // Written by the host.
  alignas(128) Word heartbeat;
  Word abort;
  Word end;  ///< `open`, then the number of tickets that there will ever be.
  alignas(128) Word orders[capacity];
  Word inputs[capacity];  ///< Where each ticket's input was staged.
  Word slots[capacity];   ///< Its staging slot, which begins with the origins of what is in it.

  // Written by the device.
  alignas(128) Word started;
  Word gave_up;                      ///< A GaveUp.
  alignas(128) Word done[capacity];  ///< Ticket + 1, once its task is finished.

  // NOLINTEND(*-avoid-c-arrays)
};

/// The arguments of one launch.
struct LaunchArgs {
  Mailbox* mailbox;
  Word* tickets;  ///< A counter in device memory.
  Word* served;   ///< Another, of the tickets whose order has been read.
  Word* wait_ns;  ///< Another, for the time that blocks wait on flags.
  Word* flags;    ///< One for each task of an in-place job.
  /// A finite launch runs `lease`, whose first task has `first_ticket`. A persistent one reads
  /// orders.
  bool resident;
  bool staged;
  /// For a persistent launch, a bit for each of Plan::uses that is in the ticket's staging slot.
  std::uint64_t staged_uses;
  Range lease;
  std::uint64_t first_ticket;
  /// The input of the task `lease.begin`, and the sizes in the Plan.
  const char* input;
  std::uint64_t task_bytes;
  std::uint64_t input_bytes;
  /// Where element 0 of each of Plan::uses is.
  void* uses[max_uses];  // NOLINT(*-avoid-c-arrays)
};

struct Ticket {
  static constexpr std::uint64_t no_task = ~std::uint64_t{0};
  std::uint64_t task;
  const char* input;
  void* const* staged_origins;

  /// Where element 0 of Plan::uses[use] is for this task.
  YOKE_HD void* origin(const LaunchArgs& args, unsigned use) const {
    return (args.staged_uses >> use & 1) != 0 ? staged_origins[use] : args.uses[use];
  }
};

/// Long enough for a feeder on an overloaded host; short enough to free the GPU of a stopped one.
inline constexpr std::uint64_t heartbeat_patience_ns = 10'000'000'000;
/// A look at the abort word crosses the link, so a block takes one only this often.
inline constexpr std::uint64_t abort_check_ns = 1'000'000;
/// The looks of a whole grid would queue up for about as long again. So a busy block puts its next
/// one off by up to 16 ms more, by the `number` of its ticket.
YOKE_HD inline std::uint64_t busy_check_ns(std::uint64_t number) {
  return abort_check_ns + number % 512 * (abort_check_ns / 32);
}

/// Reads of one line of host memory queue up, so a crowd of idle blocks would hold up the one whose
/// order has come. Only this many poll the host; the rest wait for their turn in device memory.
inline constexpr std::uint64_t polling_blocks = 16;

/// One block's view of a launch. Each of its threads has its own copy.
template <class Machine>
class TaskLoop {
 public:
  YOKE_IN_BLOCK TaskLoop(const LaunchArgs& args, Machine machine)
      : args_(args), machine_(machine) {}

  /// Calls `body(Ticket)` on all the block's threads for each task that the block draws.
  template <class Body>
  YOKE_IN_BLOCK void run(Body&& body) {
    std::uint64_t number = 0;
    std::uint64_t next_look = 0;  // Its first ticket sets it.
    while (true) {
      Ticket ticket{Ticket::no_task, nullptr, nullptr};
      if (machine_.leads()) {
        const std::uint64_t now = machine_.nanoseconds();
        const bool is_due = now >= next_look;
        if (!is_due || next_look == 0 || !told_to_stop()) ticket = draw(number);
        if (is_due) next_look = now + busy_check_ns(number);
      }
      ticket = machine_.broadcast(ticket);
      if (ticket.task == Ticket::no_task) return;
      machine_.step("task");
      task_ = ticket.task;
      published_ = false;
      body(ticket);
      if (args_.flags != nullptr && machine_.leads() && !published_) break_rules();
      if (!machine_.all(!aborted_)) return;
      if (args_.resident && machine_.leads()) {
        machine_.step("done");
        // Release: the feeder may refill this task's staging slot as soon as it sees this.
        machine_.store_release(&args_.mailbox->done[number % Mailbox::capacity], number + 1);
      }
    }
  }

  /// Called by one thread, after a barrier that follows the block's loads.
  YOKE_IN_BLOCK void publish(std::uint64_t task, std::uint64_t value) {
    machine_.step("publish");
    if (args_.flags == nullptr) return break_rules();
    published_ = true;
    // Release: a later task overwrites this one's source as soon as it sees the flag.
    machine_.store_release(&args_.flags[task], flag_for(value));
  }

  YOKE_IN_BLOCK Word read_flag(std::uint64_t task) {
    // Acquire: pairs with publish, so that no write of this task overtakes that one's loads.
    return machine_.load_acquire(&args_.flags[task]);
  }

  /// Called by all `threads` of the block, which share out the flags. False if the run is aborted.
  YOKE_IN_BLOCK bool wait(Range tasks, unsigned thread, unsigned threads) {
    machine_.step("wait");
    const std::uint64_t begin = machine_.nanoseconds();
    // Such a wait might never end.
    if (machine_.leads() && (!published_ || (!tasks.empty() && tasks.end > task_))) break_rules();
    bool ready = machine_.all(!aborted_);
    for (std::uint64_t task = tasks.begin + thread; ready && task < tasks.end; task += threads) {
      ready = spin_until([&] { return read_flag(task) != 0; });
    }
    ready = machine_.all(ready);
    if (machine_.leads()) machine_.fetch_add(args_.wait_ns, machine_.nanoseconds() - begin);
    aborted_ = !ready;
    return ready;
  }

  YOKE_IN_BLOCK const LaunchArgs& args() const { return args_; }

  YOKE_IN_BLOCK std::uint64_t input_bytes(std::uint64_t task) const {
    return items_of({task, task + 1}, args_.task_bytes, args_.input_bytes).size();
  }

 private:
  YOKE_IN_BLOCK Ticket draw(std::uint64_t& number) {
    machine_.step("draw");
    number = machine_.fetch_add(args_.tickets, 1) - args_.first_ticket;
    if (args_.resident) return await_order(number);
    if (number >= args_.lease.size()) return {Ticket::no_task, nullptr, nullptr};
    return {args_.lease.begin + number, input_at(number), nullptr};
  }

  YOKE_IN_BLOCK Ticket await_order(std::uint64_t number) {
    Mailbox& mailbox = *args_.mailbox;
    if (number == 0) machine_.store_release(&mailbox.started, 1);
    const std::uint64_t entry = number % Mailbox::capacity;
    Word order = 0;
    bool ordered = false;
    spin_until([&] {
      if (number >= machine_.load(args_.served) + polling_blocks) return false;
      // Acquire: the order's input address, and the input staged there, were written before it.
      order = machine_.load_acquire(&mailbox.orders[entry]);
      ordered = order == Mailbox::order_for(number, Mailbox::task_of(order));
      return ordered || number >= machine_.load(&mailbox.end);
    });
    machine_.fetch_add(args_.served, 1);
    if (!ordered) return {Ticket::no_task, nullptr, nullptr};
    const std::uint64_t task = Mailbox::task_of(order);
    if (!args_.staged) return {task, input_at(task), nullptr};
    const Word slot = args_.staged_uses != 0 ? machine_.load(&mailbox.slots[entry]) : 0;
    // NOLINTBEGIN(performance-no-int-to-ptr)
    return {task, reinterpret_cast<const char*>(machine_.load(&mailbox.inputs[entry])),
            reinterpret_cast<void* const*>(slot)};
    // NOLINTEND(performance-no-int-to-ptr)
  }

  YOKE_IN_BLOCK const char* input_at(std::uint64_t tasks_in) const {
    return args_.input == nullptr ? nullptr : args_.input + tasks_in * args_.task_bytes;
  }

  YOKE_IN_BLOCK bool told_to_stop() {
    if (machine_.load(&args_.mailbox->abort) == 0) return false;
    give_up(GaveUp::aborted);
    return true;
  }

  /// Every spin on the device is this one. It ends, with false, when the host aborts the run or
  /// its heartbeat stops.
  template <class Condition>
  YOKE_IN_BLOCK bool spin_until(Condition&& holds) {
    if (holds()) return true;
    std::uint64_t checked = machine_.nanoseconds();
    std::uint64_t beat_seen = checked;
    Word beat = 0;
    while (!holds()) {
      machine_.pause();
      const std::uint64_t now = machine_.nanoseconds();
      if (now - checked < abort_check_ns) continue;
      checked = now;
      if (told_to_stop()) return false;
      if (const Word latest = machine_.load(&args_.mailbox->heartbeat); latest != beat) {
        beat = latest;
        beat_seen = checked;
      } else if (checked - beat_seen > heartbeat_patience_ns) {
        give_up(GaveUp::no_heartbeat);
        return false;
      }
    }
    return true;
  }

  YOKE_IN_BLOCK void give_up(GaveUp reason) {
    machine_.store_release(&args_.mailbox->gave_up, static_cast<Word>(reason));
  }

  YOKE_IN_BLOCK void break_rules() {
    give_up(GaveUp::broke_flag_rules);
    aborted_ = true;
  }

  const LaunchArgs& args_;
  Machine machine_;
  std::uint64_t task_ = 0;
  bool published_ = false;  ///< Kept by the leading thread.
  bool aborted_ = false;
};

}  // namespace yoke::detail
