// What lies behind an Array: its host memory, its copies on GPUs, and which bytes are valid where.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/range_set.hpp"
#include "memory/pages.hpp"
#include "memory/pin_table.hpp"
#include "yoke/buffer.hpp"
#include "yoke/observer.hpp"

namespace yoke::detail {

class ArrayCache;

using TransferSink = std::function<void(const Transfer&)>;

/// So that a copy on the GPU is aligned as an allocation would be, wherever it starts.
inline constexpr std::uint64_t gpu_alignment = 256;

/// The bytes of an array for which a GPU has memory.
struct Window {
  Range bytes{};
  char* placed = nullptr;  ///< Where the array's byte 0 would be.
};

/// Loops that a chain has queued.
class Backlog {
 public:
  /// Runs them all.
  virtual void catch_up() = 0;

 protected:
  ~Backlog() = default;
};

/// Each byte of a window is absent, clean or dirty. Clean bytes equal the host's. Dirty ones are
/// the only valid copy: the host's are stale, and no other GPU has them. tests/models/array.pml
/// checks the order in which a run makes the calls below.
///
/// Any thread may call any member. Those that write back throw BufferUndefined if that fails.
class ArrayState : public std::enable_shared_from_this<ArrayState> {
 public:
  /// With null data it makes its own memory.
  ArrayState(std::shared_ptr<ArrayCache> cache, Bytes memory, std::size_t element_bytes = 1);
  ArrayState(const ArrayState&) = delete;
  ArrayState& operator=(const ArrayState&) = delete;
  ~ArrayState();
  /// Brings borrowed memory up to date, unpins it, and refuses any further use. If runs are using
  /// it, the first two wait for the last of them.
  void give_back() noexcept;

  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] Range all() const { return {0, size_}; }
  [[nodiscard]] const ArrayCache& cache() const { return *cache_; }
  void pin(PinTable& pins, PinUse use);
  [[nodiscard]] bool pinned() const { return pinned_.load(); }

  /// A backlog names it, from now until undefer.
  void defer(const std::shared_ptr<Backlog>& backlog, bool writes);
  void undefer(const Backlog& backlog);
  /// Runs the backlogs that write it, and before a write those that read it.
  void catch_up(bool writes, const Backlog* except = nullptr);

  /// It catches up first. Throws InvalidArgument if this, or a use that has not ended, writes while
  /// there is another.
  void begin_use(bool writes);
  void end_use();
  [[nodiscard]] unsigned users();
  [[nodiscard]] bool being_written();
  /// How many runs have used its average byte since that was last edited.
  [[nodiscard]] double runs() const { return runs_.load(); }
  /// Array::host or Array::edit.
  void hand_out(Range bytes, bool writable);
  /// Makes it all zeros. No byte is set until something needs it.
  void clear();

  /// Before the host's bytes are used. A write that does not need the old ones leaves dirty bytes
  /// as they are, so that they still count if it never ends.
  void open_on_host(Range bytes, bool needs_old, bool writes, const TransferSink& sink);
  /// After such a write.
  void written_on_host(Range bytes);

  [[nodiscard]] Window window(unsigned gpu);
  /// The absent parts of `bytes`, which are now current on the host and count as clean. The caller
  /// copies them in, or calls drop_clean.
  std::vector<Range> fill(unsigned gpu, Range bytes, const TransferSink& sink);
  void written_on_gpu(unsigned gpu, Range bytes);
  void drop_clean(unsigned gpu);
  /// How many of `bytes` some GPU has, and how many only a GPU has.
  [[nodiscard]] std::uint64_t cached(Range bytes);
  [[nodiscard]] std::uint64_t dirty(Range bytes);

  /// It must have no window on that GPU.
  void attach(unsigned gpu, Range bytes, std::unique_ptr<DeviceMemory> memory);
  /// Writes the window back and frees it, unless more than `users` runs are using the array.
  bool evict(unsigned gpu, unsigned users, const TransferSink& sink);

  /// Whether a run has ever asked for it to be cached. The ArrayCache sets this.
  bool wanted = false;
  std::shared_ptr<void> registration;  ///< From register_memory, if a program can name its memory.

 private:
  struct GpuCopy {
    std::unique_ptr<DeviceMemory> memory;
    Window window;
    RangeSet valid{};  ///< Clean or dirty.
    RangeSet dirty{};

    void drop_clean(Range bytes);
  };
  struct Deferral {
    std::weak_ptr<Backlog> backlog;
    bool writes;
  };
  class Locked;

  void zero_blanks(Range bytes);
  void write_back(unsigned gpu, GpuCopy& copy, Range bytes, Locked& lock);

  std::shared_ptr<ArrayCache> cache_;
  std::optional<Pages> own_pages_;
  void* data_;
  std::uint64_t size_;
  std::atomic<bool> pinned_{false};
  std::atomic<double> runs_{0};
  /// Keeps workers off the mutex while no GPU has a window and no byte is blank.
  std::atomic<bool> host_is_all_{true};
  std::atomic<bool> deferred_{false};  ///< Likewise, while no backlog names it.

  std::mutex pin_mutex_;  ///< Apart, since pinning is slow.
  Pin pin_;
  PinUse pinned_for_ = PinUse::read;
  std::mutex mutex_;
  unsigned users_ = 0;
  bool being_written_ = false;
  bool given_back_ = false;
  bool loss_is_told_ = false;  ///< BufferUndefined has been thrown for it.
  RangeSet blanks_;            ///< Bytes that count as zeros, whatever the host's memory holds.
  std::map<unsigned, GpuCopy> copies_;
  std::map<const Backlog*, Deferral> deferrals_;
};

}  // namespace yoke::detail
