// A Device whose blocks are host threads. They run the same TaskLoop as a kernel does.
#include <array>
#include <atomic>
#include <cstring>
#include <deque>
#include <string>

#include "base/backoff.hpp"
#include "base/gpu_hold.hpp"
#include "base/nap.hpp"
#include "base/seconds.hpp"
#include "base/work_queue.hpp"
#include "device/device.hpp"
#include "device/emulated_memory.hpp"

namespace yoke::detail {
namespace {

/// A block of one thread.
class HostMachine {
 public:
  HostMachine(const EmulatedGpu& options, const std::atomic<bool>& faulted)
      : options_(&options), faulted_(&faulted) {}

  static bool leads() { return true; }
  static bool all(bool vote) { return vote; }
  static Ticket broadcast(Ticket ticket) { return ticket; }

  static Word load(Word* word) { return std::atomic_ref(*word).load(std::memory_order_relaxed); }
  static Word load_acquire(Word* word) {
    return std::atomic_ref(*word).load(std::memory_order_acquire);
  }
  static void store_release(Word* word, Word value) {
    std::atomic_ref(*word).store(value, std::memory_order_release);
  }
  static Word fetch_add(Word* word, Word amount) {
    return std::atomic_ref(*word).fetch_add(amount, std::memory_order_relaxed);
  }

  static std::uint64_t nanoseconds() {
    return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
  }

  void pause() {
    die_with_the_kernel();
    backoff_.wait();
  }
  void step(std::string_view name) {
    die_with_the_kernel();
    backoff_.reset();
    take_step(*options_, name);
  }

 private:
  // On a GPU, a fault in one block ends them all.
  void die_with_the_kernel() const {
    if (faulted_->load()) throw GpuError("another block faulted");
  }

  const EmulatedGpu* options_;
  const std::atomic<bool>* faulted_;
  Backoff backoff_;
};

class BlockContext final : public ClaimContext {
 public:
  BlockContext(TaskLoop<HostMachine>& loop, bool has_flags) : loop_(loop), has_flags_(has_flags) {}
  // Like a kernel, a block stops only between tasks.
  bool cancelled() override { return false; }
  [[nodiscard]] bool has_flags() const override { return has_flags_; }
  void publish(std::uint64_t task, std::uint64_t value) override { loop_.publish(task, value); }
  std::uint64_t read(std::uint64_t task) override { return loop_.read_flag(task); }
  bool wait(Range tasks) override { return loop_.wait(tasks, 0, 1); }

 private:
  TaskLoop<HostMachine>& loop_;
  bool has_flags_;
};

class EmulatedSession final : public Session {
 public:
  EmulatedSession(const EmulatedGpu& options, EmulatedHeap& heap, const SessionSetup& setup)
      : options_(options),
        heap_(heap),
        make_room_(setup.make_room),
        uses_(setup.plan.uses.size()),
        job_(setup.job),
        device_flags_(setup.plan.in_place && setup.memory == Memory::device ? setup.plan.tasks : 0),
        bodies_(blocks_for(options, setup)),
        threads_(bodies_.size()) {}

  [[nodiscard]] unsigned blocks() const override { return static_cast<unsigned>(bodies_.size()); }

  void* try_allocate(std::size_t bytes) override {
    std::unique_ptr<DeviceMemory> memory = heap_.try_allocate(bytes);
    while (!memory && make_room_()) memory = heap_.try_allocate(bytes);
    return memory ? allocations_.emplace_back(std::move(memory))->data() : nullptr;
  }
  std::span<char> try_allocate_ring(std::size_t least_bytes) override {
    std::unique_ptr<Ring> ring = heap_.try_allocate_ring(least_bytes);
    while (!ring && make_room_()) ring = heap_.try_allocate_ring(least_bytes);
    return ring ? rings_.emplace_back(std::move(ring))->memory() : std::span<char>();
  }
  void copy_in(const Copy& copy) override {
    take_step(options_, "copy-in");
    std::memcpy(copy.to, copy.from, copy.bytes);
  }
  bool copied_in(unsigned /*slot*/) override { return true; }
  void copy_out(unsigned /*slot*/, const Copy& copy) override {
    take_step(options_, "copy-out");
    std::memcpy(copy.to, copy.from, copy.bytes);
  }
  bool copied_out(unsigned /*slot*/) override { return true; }

  void launch(unsigned index, LaunchArgs args) override {
    take_step(options_, "launch");
    Slot& slot = slots_.at(index);
    slot.tickets = 0;
    slot.blocks_running = blocks();
    args.tickets = &slot.tickets;
    args.served = &served_;
    args.wait_ns = &wait_ns_;
    if (!device_flags_.empty()) args.flags = device_flags_.data();
    if (launches_running_++ == 0) busy_since_ = Clock::now();
    for (unsigned block = 0; block < blocks(); ++block) {
      threads_[block].post([this, &slot, args, block] {
        run_block(block, args);
        --slot.blocks_running;
      });
    }
  }

  bool ended(unsigned index) override {
    if (slots_.at(index).blocks_running.load() != 0) return false;
    if (faulted_.load()) {
      const std::scoped_lock lock(fault_mutex_);
      throw GpuError(fault_);
    }
    if (--launches_running_ == 0) busy_seconds_ += in_seconds(Clock::now() - busy_since_);
    return true;
  }

  GpuResults collect_results() override {
    take_step(options_, "harvest");
    GpuResults results{busy_seconds_, static_cast<double>(wait_ns_) * 1e-9, {}};
    for (const std::shared_ptr<CpuBody>& body : bodies_) {
      if (body) results.merges.emplace_back([body] { body->merge(); });
    }
    return results;
  }

 private:
  /// RunOptions::blocks is sized for a GPU; more threads than this would only crowd the host.
  static constexpr unsigned most_threads = 8;

  static unsigned blocks_for(const EmulatedGpu& options, const SessionSetup& setup) {
    if (setup.job.slide() != nullptr) return 1;  // Which takes the launches in order.
    return setup.options.blocks != 0 ? std::min(setup.options.blocks, most_threads)
                                     : options.blocks;
  }

  struct Slot {
    Word tickets = 0;
    std::atomic<unsigned> blocks_running{0};
  };

  void run_block(unsigned block, const LaunchArgs& args) noexcept {
    const GpuHold::Scope scope(GpuHold::firm());
    try {
      TaskLoop<HostMachine> loop(args, {options_, faulted_});
      BlockContext context(loop, args.flags != nullptr);
      loop.run([&](Ticket ticket) {
        if (!bodies_[block]) bodies_[block] = job_.cpu_body(Side::gpu);
        nap(options_.task_delay);
        std::array<void*, max_uses> origins{};
        for (unsigned use = 0; use < uses_; ++use) origins.at(use) = ticket.origin(args, use);
        bodies_[block]->run(Claim({ticket.task, ticket.task + 1},
                                  {ticket.input, loop.input_bytes(ticket.task)}, context,
                                  std::span(origins).first(uses_)));
      });
    } catch (const std::exception& error) {
      fault(error.what());
    } catch (...) {
      fault("the body threw an exception on the emulated GPU");
    }
  }

  void fault(const char* message) {
    const std::scoped_lock lock(fault_mutex_);
    if (!faulted_.exchange(true)) fault_ = message;
  }

  const EmulatedGpu& options_;
  EmulatedHeap& heap_;
  std::function<bool()> make_room_;
  std::size_t uses_;
  AnyWorkload& job_;
  std::vector<std::unique_ptr<DeviceMemory>> allocations_;
  std::vector<std::unique_ptr<Ring>> rings_;
  std::vector<Word> device_flags_;
  std::array<Slot, lease_slots> slots_;
  Word served_ = 0;
  Word wait_ns_ = 0;
  unsigned launches_running_ = 0;
  Clock::time_point busy_since_;
  double busy_seconds_ = 0;
  std::atomic<bool> faulted_{false};
  std::mutex fault_mutex_;
  std::string fault_;
  std::vector<std::shared_ptr<CpuBody>> bodies_;
  std::deque<WorkQueue> threads_;  // Last, so that they are joined first.
};

class EmulatedDevice final : public Device {
 public:
  EmulatedDevice(const EmulatedGpu& options, std::shared_ptr<PinTable> pins)
      : options_(options),
        info_{.name = "emulated",
              .multiprocessors = options.blocks,
              .memory_bytes = options.memory_bytes,
              .watchdog = options.watchdog},
        heap_(std::make_shared<EmulatedHeap>(options)),
        pins_(std::move(pins)) {}

  [[nodiscard]] const GpuInfo& info() const override { return info_; }
  PinTable& pins() override { return *pins_; }
  std::unique_ptr<DeviceMemory> try_allocate(std::size_t bytes) override {
    return heap_->try_allocate(bytes);
  }
  std::uint64_t spare_bytes() override { return heap_->spare_bytes(); }
  bool owns(const void* /*device_memory*/) override { return true; }
  std::unique_ptr<Session> open(const SessionSetup& setup) override {
    step("open");
    return std::make_unique<EmulatedSession>(options_, *heap_, setup);
  }
  bool healthy() override { return true; }
  void step(std::string_view name) override { take_step(options_, name); }

 private:
  EmulatedGpu options_;
  GpuInfo info_;
  std::shared_ptr<EmulatedHeap> heap_;
  std::shared_ptr<PinTable> pins_;
};

}  // namespace

std::unique_ptr<Device> open_emulated_device(const EmulatedGpu& options,
                                             std::shared_ptr<PinTable> pins) {
  nap(options.start_delay);
  return std::make_unique<EmulatedDevice>(options, std::move(pins));
}

std::shared_ptr<PinTable> make_emulated_pins(const EmulatedGpu& options) {
  return std::make_shared<PinTable>(PinTable::System{
      .pin =
          [options](Bytes /*bytes*/, PinUse /*use*/) {
            take_step(options, "pin");
            return std::optional(PinUse::write);
          },
      .unpin = [](const void* /*data*/) {},
      .pinned_by_others = [](const void* /*address*/) { return std::uint64_t{0}; }});
}

}  // namespace yoke::detail
