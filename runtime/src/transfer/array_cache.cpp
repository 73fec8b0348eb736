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
      : cache_(cache), gpu_(gpu.index()), device_(gpu.device()), sink_(sink) {
    for (const Operand& operand : operands) {
      if (operand.array() == nullptr || operand.by_address()) continue;
      operands_.push_back(&operand);
      widest_halo_ = std::max(widest_halo_, operand.use().halo);
      if (std::exchange(operand.array()->last_wanted, ++cache.reservations_) == 0) {
        cache.arrays_.push_back(operand.array()->weak_from_this());
      }
    }
  }

  Range make(Range tasks, bool alone) {
    if (covered(tasks)) return tasks;
    limit_ = std::min(cache_.budget_, held() + device_.spare_bytes());
    std::uint64_t room = limit_ - std::min(limit_, held_for_other_runs());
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
    if (alone && bytes_in(entire) <= room && held() - own + bytes_in(entire) <= limit_)
      return entire;
    return bytes_in(grown) <= room ? grown : needed;
  }

  /// False if another run is using one that has to change.
  bool release_changed(const Windows& windows) {
    return std::ranges::all_of(windows, [&](const auto& entry) {
      const auto& [array, window] = entry;
      return array->window(gpu_).bytes == window || array->evict(gpu_, 1, sink_);
    });
  }

  bool allocate(const Windows& windows) {
    for (const auto& [array, window] : windows) {
      if (window.empty() || array->window(gpu_).bytes == window) continue;
      std::unique_ptr<DeviceMemory> memory;
      do {
        if (held() + window.size() > limit_) continue;
        memory = device_.try_allocate(window.begin % gpu_alignment + window.size());
      } while (!memory && cache_.evict_one(gpu_, sink_));
      if (!memory) return false;
      array->attach(gpu_, window, std::move(memory));
    }
    return true;
  }

  [[nodiscard]] std::uint64_t held() const {
    std::uint64_t bytes = 0;
    for (const auto& array : cache_.residents(gpu_)) bytes += array->window(gpu_).bytes.size();
    return bytes;
  }

  [[nodiscard]] std::uint64_t held_for_other_runs() const {
    const Windows own = wanted({});
    std::uint64_t bytes = 0;
    for (const auto& array : cache_.residents(gpu_)) {
      if (array->users() != 0 && !own.contains(array.get()))
        bytes += array->window(gpu_).bytes.size();
    }
    return bytes;
  }

  ArrayCache& cache_;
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

bool ArrayCache::make_room(unsigned gpu, const TransferSink& sink) {
  const std::scoped_lock lock(mutex_);
  return evict_one(gpu, sink);
}

std::vector<std::shared_ptr<ArrayState>> ArrayCache::residents(unsigned gpu) {
  std::erase_if(arrays_, [](const auto& array) { return array.expired(); });
  std::vector<std::shared_ptr<ArrayState>> found;
  for (const auto& each : arrays_) {
    std::shared_ptr<ArrayState> array = each.lock();
    if (array && !array->window(gpu).bytes.empty()) found.push_back(std::move(array));
  }
  std::ranges::sort(found, {}, &ArrayState::last_wanted);
  return found;
}

bool ArrayCache::evict_one(unsigned gpu, const TransferSink& sink) {
  return std::ranges::any_of(residents(gpu),
                             [&](const auto& array) { return array->evict(gpu, 0, sink); });
}

}  // namespace yoke::detail
