#include "transfer/array_cache.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace yoke::detail {
namespace {

using Windows = std::map<ArrayState*, Range>;

std::uint64_t bytes_in(const Windows& windows) {
  std::uint64_t bytes = 0;
  for (const auto& [array, window] : windows) bytes += window.size();
  return bytes;
}

/// The longest start of `tasks` for which `holds`, given that it holds for every shorter one.
template <class Holds>
Range longest_start(Range tasks, Holds holds) {
  Range unknown = tasks;
  while (!unknown.empty()) {
    const std::uint64_t end = unknown.end - unknown.size() / 2;
    unknown =
        holds(Range{tasks.begin, end}) ? Range{end, unknown.end} : Range{unknown.begin, end - 1};
  }
  return {tasks.begin, unknown.begin};
}

}  // namespace

/// One call of reserve.
class ArrayCache::Reservation {
 public:
  Reservation(ArrayCache& cache, Gpu& gpu, std::span<const Operand> operands,
              const TransferSink& sink)
      : budget_(cache.budget_),
        residents_(cache.residents(gpu.index())),
        gpu_(gpu.index()),
        device_(gpu.device()),
        sink_(sink) {
    residents_.begin_run();
    for (const Operand& operand : operands) {
      if (operand.array() == nullptr || operand.by_address() || operand.use().wrapped) continue;
      operands_.push_back(&operand);
      widest_halo_ = std::max(widest_halo_, operand.use().halo);
      operand.array()->wanted = true;
      residents_.want(*operand.array());
    }
  }

  Range make(Range tasks, bool alone) {
    if (covered(tasks)) return tasks;
    limit_ = std::min(budget_, residents_.held() + device_.spare_bytes());
    std::uint64_t room = room_for(tasks);
    while (true) {
      with_whole_ = true;
      with_whole_ = bytes_in(wanted({})) <= room;
      const Range stretch =
          longest_start(tasks, [&](Range some) { return bytes_in(wanted(some)) <= room; });
      // Moving a window costs all its rows, which a few more resident ones would not repay.
      const Range kept = covered_start(tasks);
      const std::uint64_t enough = stretch.size() - (stretch == tasks ? 0 : stretch.size() / 8);
      if (covered({}) && kept.size() >= enough) return kept;

      const Windows windows = widened(wanted(stretch), room, alone);
      if (!release_changed(windows)) return covered_start(tasks);
      if (allocate(windows)) return stretch;
      room = bytes_in(windows) / 4 * 3;
    }
  }

 private:
  /// Each Array gets the widest halo of any, so that two can trade places in the next run.
  [[nodiscard]] Windows wanted(Range tasks) const {
    Windows windows;
    for (const Operand* operand : operands_) {
      Range& window = windows[operand->array()];
      if (with_whole_ || !operand->whole()) {
        window = hull(window, operand->bytes_of(tasks, widest_halo_));
      }
    }
    return windows;
  }

  [[nodiscard]] bool covered(Range tasks) const {
    return std::ranges::all_of(operands_, [&](const Operand* operand) {
      return (operand->whole() && !with_whole_) ||
             contains(operand->array()->window(gpu_).bytes, operand->bytes_of(tasks));
    });
  }

  [[nodiscard]] Range covered_start(Range tasks) const {
    return longest_start(tasks, [&](Range some) { return covered(some); });
  }

  /// Where there is room, windows keep what they have, or take in the whole Array. Loops over
  /// different parts of it then do not move it again.
  [[nodiscard]] Windows widened(const Windows& needed, std::uint64_t room, bool alone) const {
    Windows grown = needed;
    Windows entire = needed;
    std::uint64_t own = 0;
    for (auto& [array, window] : grown) {
      const Range present = array->window(gpu_).bytes;
      own += present.size();
      window = hull(window, present);
      entire[array] = array->all();
    }
    if (alone && bytes_in(entire) <= room && residents_.held() - own + bytes_in(entire) <= limit_)
      return entire;
    return bytes_in(grown) <= room ? grown : needed;
  }

  /// False if another run is using one that has to change.
  bool release_changed(const Windows& windows) {
    return std::ranges::all_of(windows, [&](const auto& entry) {
      const auto& [array, window] = entry;
      return array->window(gpu_).bytes == window || residents_.evict(*array, 1, sink_);
    });
  }

  bool allocate(const Windows& windows) {
    for (const auto& [array, window] : windows) {
      if (window.empty() || array->window(gpu_).bytes == window) continue;
      std::unique_ptr<DeviceMemory> memory;
      do {
        if (residents_.held() + window.size() > limit_) continue;
        memory = device_.try_allocate(window.begin % gpu_alignment + window.size());
      } while (!memory && residents_.evict_one(sink_));
      if (!memory) return false;
      residents_.attach(*array, window, std::move(memory));
    }
    return true;
  }

  /// What other runs leave of the limit. Past the most that `tasks` could use, it may say less.
  [[nodiscard]] std::uint64_t room_for(Range tasks) const {
    std::uint64_t own = 0;
    std::uint64_t most = 0;
    for (const auto& [array, window] : wanted(tasks)) {
      const Range present = array->window(gpu_).bytes;
      own += present.size();
      most += hull(window, present).size();
    }
    const std::uint64_t others = residents_.held() - own;
    return limit_ - std::min(limit_, others - residents_.idle_bytes(most));
  }

  std::uint64_t budget_;
  Residents& residents_;
  unsigned gpu_;
  Device& device_;
  const TransferSink& sink_;
  std::vector<const Operand*> operands_;
  std::uint64_t widest_halo_ = 0;
  std::uint64_t limit_ = 0;
  bool with_whole_ = true;  ///< Whether those that are read whole are to be cached too.
};

ArrayCache::ArrayCache(std::optional<std::uint64_t> budget, std::shared_ptr<spdlog::logger> logger)
    : budget_(budget.value_or(std::numeric_limits<std::uint64_t>::max())),
      logger_(std::move(logger)) {}

Range ArrayCache::reserve(Gpu& gpu, std::span<const Operand> operands, Range tasks, bool alone,
                          const TransferSink& sink) {
  if (budget_ == 0) return {tasks.begin, tasks.begin};
  const std::scoped_lock lock(mutex_);
  return Reservation(*this, gpu, operands, sink).make(tasks, alone);
}

GpuRoom ArrayCache::room(Gpu& gpu, std::uint64_t enough) {
  const std::scoped_lock lock(mutex_);
  const Residents& there = residents(gpu.index());
  const std::uint64_t idle = there.idle_bytes(enough);
  const std::uint64_t on_device = idle + gpu.device().spare_bytes();
  return {std::min(on_device, budget_ - (there.held() - idle)), on_device};
}

void ArrayCache::release(ArrayState& array, const TransferSink& sink) {
  const std::scoped_lock lock(mutex_);
  for (auto& [gpu, there] : residents_) {
    if (!array.window(gpu).bytes.empty()) there.evict(array, 0, sink);
  }
}

bool ArrayCache::make_room(unsigned gpu, const TransferSink& sink) {
  const std::scoped_lock lock(mutex_);
  return residents(gpu).evict_one(sink);
}

void ArrayCache::forget(const ArrayState& array) {
  if (inherited()) return;  // A thread of the parent may have held the mutex.
  const std::scoped_lock lock(destroyed_mutex_);
  destroyed_.push_back(&array);
}

Residents& ArrayCache::residents(unsigned gpu) {
  const std::scoped_lock lock(destroyed_mutex_);
  for (auto& [index, each] : residents_) {
    for (const ArrayState* array : destroyed_) each.forget(array);
  }
  destroyed_.clear();
  return residents_.try_emplace(gpu, gpu).first->second;
}

}  // namespace yoke::detail
