#include "sdk/data/seeded.hpp"
#include "io/base/array.hpp"

#include <cstring>
#include <limits>
#include <span>
#include <type_traits>

namespace yoke::cli {
namespace {

/// Output `index` of the SplitMix64 generator.
std::uint64_t split_mix(std::uint64_t state, std::uint64_t index) {
  std::uint64_t bits = state + (index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

// One word of the generator serves several elements, which makes bytes eight times as fast.
template <class T>
void fill_packed(std::span<T> out, std::uint64_t first, std::uint64_t state) {
  constexpr std::uint64_t per_word = sizeof(std::uint64_t) / sizeof(T);
  for (std::uint64_t i = 0; i < out.size();) {
    const std::uint64_t word = split_mix(state, (first + i) / per_word);
    const std::uint64_t lane = (first + i) % per_word;
    if (lane == 0 && out.size() - i >= per_word) {
      std::memcpy(&out[i], &word, sizeof(word));
      i += per_word;
    } else {
      std::memcpy(&out[i], reinterpret_cast<const std::byte*>(&word) + lane * sizeof(T), sizeof(T));
      ++i;
    }
  }
}

template <class T>
T element_from(std::uint64_t word) {
  if constexpr (std::is_floating_point_v<T>) {
    constexpr int digits = std::numeric_limits<T>::digits;
    constexpr T unit = T{1} / static_cast<T>(std::int64_t{1} << digits);
    return static_cast<T>(static_cast<std::int64_t>(word >> (64 - digits))) * unit;
  } else {
    // Only 32 bits, so that a sum fits in the type.
    return static_cast<T>(word) >> 32;
  }
}

struct SeedingWorkload {
  // Large enough to hide the cost of a claim, and small enough to be reworked in the cache.
  static constexpr std::uint64_t task_size = 1 << 16;

  const Seeding& seeding;
  MutableView data;

  [[nodiscard]] Plan plan() const {
    return {.name = "seeding",
            .tasks = task_count(data.size, task_size),
            .task_bytes = task_size * size_of(data.dtype)};
  }

  void cpu(const Claim& claim) const {
    const Range items = items_of(claim.tasks(), task_size, data.size);
    seeding.fill_stretch(io::slice(data, items.begin, items.size()), items.begin);
  }
};

}  // namespace

void Seeding::fill_stretch(MutableView stretch, std::uint64_t first) const {
  const std::uint64_t state = split_mix(seed, 0);
  dispatch(stretch.dtype, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (std::is_integral_v<T> && sizeof(T) < sizeof(std::uint64_t)) {
      fill_packed(stretch.as<T>(), first, state);
    } else {
      std::uint64_t index = first;
      for (T& element : stretch.as<T>()) element = element_from<T>(split_mix(state, index++));
    }
  });
  if (rework) rework(stretch, first);
}

void Seeding::fill(Runtime& runtime, MutableView data, const std::stop_token& stop) const {
  const SeedingWorkload workload{*this, data};
  runtime.run(workload, {.policy = Policy::cpu, .stop = stop});
}

}  // namespace yoke::cli
