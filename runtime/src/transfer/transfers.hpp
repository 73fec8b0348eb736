// Gets each array of a lease to where its GPU can reach it, and what the lease wrote back again.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "device/device.hpp"
#include "transfer/job_data.hpp"
#include "transfer/placement.hpp"
#include "transfer/sliding_window.hpp"

namespace yoke::detail {

enum class Route : std::uint8_t {
  device,    ///< It is in GPU memory anyway.
  resident,  ///< In an Array's window, where it stays. Only absent rows are copied.
  copied,    ///< By the copy engine, to and from a buffer or a ring that lasts the run.
  mapped,    ///< The kernel reaches across the link into pinned memory.
};

/// The route of an operand that is not resident, if the GPU has room for buffers. That of a staged
/// one starts at its staging slot.
Route usual_route(const Operand& operand, const Plan& plan, const Placement& placement,
                  Launch launch);

/// One GPU's transfers in one run. A lease goes through its slot in the order of the calls below.
/// The session must be destroyed first, so that nothing is unpinned under a kernel or a copy.
class Transfers {
 public:
  struct Setup {
    const JobData& data;
    unsigned gpu;    ///< Its place among the runtime's devices.
    Range resident;  ///< The tasks for which the Arrays have windows on it.
    bool timed;      ///< Whether anyone wants the transfers' times.
    const TransferSink& sink;
  };

  /// Pins what needs it.
  Transfers(const Setup& setup, PinTable& pins, Placement placement, Launch launch);
  Transfers(const Transfers&) = delete;
  Transfers& operator=(const Transfers&) = delete;
  /// Unless it was committed, the Arrays keep their old rows wherever the host still has them.
  ~Transfers();

  void open(Session& session, Launch launch);
  [[nodiscard]] bool copies_back() const { return copies_back_; }
  [[nodiscard]] bool slides() const { return setup_.data.slide() != nullptr; }

  /// Enqueues the copies that `tasks` need, and sets the addresses in `args`. `staged` is their
  /// staging slot, if they have one.
  void bring_in(unsigned slot, Range tasks, const Origins* staged, LaunchArgs& args);
  /// Reports those copies if they have ended.
  void watch(unsigned slot);
  /// Once the kernel is known to have run every task, since a buffer may hold garbage until then.
  /// Whether there is anything to wait for.
  bool send_back(unsigned slot);
  /// Once that has arrived. `tasks` may be a part of those brought in, if none was copied.
  void finish(unsigned slot, Range tasks, Clock::time_point sent);

  /// The GPU has done its share, so the resident rows that it wrote now count.
  void commit();

 private:
  struct Buffer {
    char* data = nullptr;
    std::uint64_t size = 0;
  };
  /// Where one operand is for one lease.
  struct Place {
    Route route = Route::device;
    Range bytes{};
    Range back{};  ///< Those that go back after the lease. They differ only in a job that slides.
    char* on_host =
        nullptr;             ///< Where the operand's base stands in its memory or its staging slot.
    char* placed = nullptr;  ///< Where it stands for the kernel.
    Buffer buffer{};         ///< Kept from lease to lease.
  };
  struct Slot {
    std::vector<Place> places;
    Transfer in{};
    Transfer out{};
  };

  bool place_resident(const Operand& operand, Range tasks, Place& place, Slot& slot);
  bool place_copied(const Operand& operand, Place& place, Slot& slot);
  bool place_sliding(const Operand& operand, Range tasks, Place& place, Slot& slot);
  void place_mapped(const Operand& operand, const Place& place);
  void copy_in(Range bytes, const Place& place, Slot& slot);
  void report(Transfer& transfer);
  [[nodiscard]] Clock::time_point now() const;

  Setup setup_;
  std::span<const Operand> operands_;
  PinTable& pins_;
  Placement placement_;
  Launch launch_;
  Session* session_ = nullptr;
  bool copies_back_ = false;
  std::array<Slot, lease_slots> slots_;
  std::vector<char*> whole_copies_;  ///< For each operand, once it has been copied whole.
  std::vector<std::optional<SlidingWindow>> windows_;  ///< For each that slides and has a ring.
  Clock::time_point last_arrival_;
  std::vector<std::pair<ArrayState*, Range>> resident_writes_;
  bool committed_ = false;
};

}  // namespace yoke::detail
