// What a loop's body is handed for each array that the loop declares.
//
// With YOKE_CHECKED defined, as it is in a Debug build, a body that reaches outside what was
// declared fails the run with the array's place in uses() and the index. NVRTC compiles this too.
#pragma once

#include <cstdint>

#include "yoke/detail/device_std.hpp"
#include "yoke/range.hpp"

#ifdef YOKE_CHECKED
#define YOKE_TILE_CHECKS checked
#else
#define YOKE_TILE_CHECKS unchecked
#endif

namespace yoke {

namespace detail {

// NOLINTBEGIN(*-avoid-c-arrays): device code reads these.

/// What a loop knows of one entry of its uses().
struct Binding {
  /// A Tile has the lengths of the later axes in one word, with this many bits for each.
  static constexpr unsigned length_bits = 32;
  static constexpr unsigned length_bits_of_four = 21;
  static constexpr std::uint32_t no_promise = ~0U;

  void* origin = nullptr;  ///< Where element 0 is, for the call or the launch in hand.
  std::uint64_t lengths[max_axes] = {};
  std::uint64_t later_lengths = 0;
  /// In bytes: where a sum lies among the loop's sums, which is also its place in a block's shared
  /// memory; or where an array that is read whole has a copy there.
  std::uint64_t offset = 0;
  std::uint8_t use = 0;
  std::uint8_t rank = 1;
  CombineRule rule = CombineRule::sum;
  bool is_workers_own = false;  ///< A worker or a GPU has put its own memory in the array's place.
  bool is_prefetched = false;
  // For the checks.
  bool own_rows = false;  ///< A call has only the rows of its indices, and the halo.
  bool periodic = false;
  std::uint32_t second_halo = no_promise;
  std::uint64_t halo = 0;
  Range allowed[2] = {};  ///< On the first two axes. Periodic rows may begin below 0, modulo 2^64.

  [[nodiscard]] YOKE_HD std::uint64_t row_size() const {
    return lengths[1] * lengths[2] * lengths[3];
  }
};

/// Throws Error. `count` of the `indices` were given.
[[noreturn]] void refuse_index(const Binding& binding, const std::uint64_t (&indices)[max_axes],
                               unsigned count);

YOKE_HD inline void check_index(const Binding& binding, const std::uint64_t (&indices)[max_axes],
                                unsigned count) {
  std::uint64_t at[max_axes] = {indices[0], indices[1], indices[2], indices[3]};
  for (unsigned axis = max_axes - 1; count == 1 && binding.row_size() != 0 && axis != 0; --axis) {
    const auto length = static_cast<std::int64_t>(binding.lengths[axis]);
    at[axis] = (static_cast<std::int64_t>(at[0]) % length + length) % length;
    at[0] = static_cast<std::int64_t>(at[0] - at[axis]) / length;
  }
  bool inside = count == 1 || count == binding.rank;
  for (unsigned axis = 0; axis < max_axes; ++axis) {
    const Range allowed = axis < 2 ? binding.allowed[axis] : Range{0, binding.lengths[axis]};
    inside = inside && at[axis] - allowed.begin < allowed.size();
  }
  if (inside) return;
#ifdef __CUDA_ARCH__
  printf(
      "yoke: a body reached array %u of its uses at (%lld, %lld, %lld, %lld), which it did not "
      "declare\n",
      unsigned{binding.use}, static_cast<long long>(at[0]), static_cast<long long>(at[1]),
      static_cast<long long>(at[2]), static_cast<long long>(at[3]));
  __trap();
#else
  refuse_index(binding, indices, count);
#endif
}

// NOLINTEND(*-avoid-c-arrays)

// Among the threads of one side. Relaxed: the round's end orders all that matters.

template <class T>
YOKE_HD T load_relaxed(T& place) {
#ifdef __CUDA_ARCH__
  return static_cast<volatile T&>(place);
#else
  return std::atomic_ref(place).load(std::memory_order_relaxed);
#endif
}

/// Returns what was there before.
template <class T>
YOKE_HD T add_relaxed(T& place, T amount) {
#ifdef __CUDA_ARCH__
  using Word =
      std::conditional_t<sizeof(T) == 8 && !std::is_same_v<T, double>, unsigned long long, T>;
  return static_cast<T>(atomicAdd(reinterpret_cast<Word*>(&place), static_cast<Word>(amount)));
#else
  return std::atomic_ref(place).fetch_add(amount, std::memory_order_relaxed);
#endif
}

/// If `place` does not hold `seen`, it returns false and puts what it does hold there.
template <class T>
YOKE_HD bool replace_relaxed(T& place, T& seen, T value) {
#ifdef __CUDA_ARCH__
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  Word expected = 0;
  Word wanted = 0;
  memcpy(&expected, &seen, sizeof(T));
  memcpy(&wanted, &value, sizeof(T));
  const Word found = atomicCAS(reinterpret_cast<Word*>(&place), expected, wanted);
  memcpy(&seen, &found, sizeof(T));
  return found == expected;
#else
  return std::atomic_ref(place).compare_exchange_weak(seen, value, std::memory_order_relaxed);
#endif
}

}  // namespace detail

inline namespace YOKE_TILE_CHECKS {

/// The declared rows of an array, wherever they are. Indices are those of the whole array. One
/// index alone is the element's place in it, whatever its shape.
template <class T>
class Tile {
  static_assert(!std::is_same_v<const T, const void>,
                "a loop needs typed data: declare view.as<T>(), and not a View");

 public:
  using Element = T;

  YOKE_HD Tile(T* origin, const detail::Binding& binding)
      : origin_(origin), later_lengths_(binding.later_lengths) {
#ifdef YOKE_CHECKED
    binding_ = binding;
#endif
  }

  YOKE_HD T& operator()(std::uint64_t i) const { return at(i, i); }
  YOKE_HD T& operator[](std::uint64_t i) const { return at(i, i); }
  YOKE_HD T& operator()(std::uint64_t y, std::uint64_t x) const {
    return at(y * length(1) + x, y, x);
  }
  YOKE_HD T& operator()(std::uint64_t z, std::uint64_t y, std::uint64_t x) const {
    return at((z * length(1) + y) * length(2) + x, z, y, x);
  }
  YOKE_HD T& operator()(std::uint64_t w, std::uint64_t z, std::uint64_t y, std::uint64_t x) const {
    constexpr unsigned bits = detail::Binding::length_bits_of_four;
    return at(((w * length(1, bits) + z) * length(2, bits) + y) * length(3, bits) + x, w, z, y, x);
  }

 private:
  [[nodiscard]] YOKE_HD std::uint32_t length(unsigned axis,
                                             unsigned bits = detail::Binding::length_bits) const {
    return static_cast<std::uint32_t>(later_lengths_ >> (axis - 1) * bits) & ~0U >> (32 - bits);
  }

  template <class... Index>
  YOKE_HD T& at(std::uint64_t place, [[maybe_unused]] Index... indices) const {
#ifdef YOKE_CHECKED
    detail::check_index(binding_, {indices...}, sizeof...(Index));
#endif
    return origin_[place];
  }

  // Two words, so that a body that is not inlined gets it in registers.
  T* origin_;
  std::uint64_t later_lengths_;
#ifdef YOKE_CHECKED
  detail::Binding binding_;
#endif
};

/// Totals that any index may add to: see sum_into.
template <class T>
class Sum {
 public:
  using Element = T;

  YOKE_HD Sum(T* totals, const detail::Binding& binding) : totals_(totals, binding) {}

  YOKE_HD void add(std::uint64_t i, T amount) const {
#ifdef __CUDA_ARCH__
    detail::add_relaxed(totals_[i], amount);
#else
    totals_[i] += amount;  // Each worker has totals of its own.
#endif
  }

 private:
  Tile<T> totals_;
};

/// One side's copy of values that any item of a round may change: see combine_into.
template <class T>
class Combined {
 public:
  using Element = T;

  YOKE_HD Combined(T* values, const detail::Binding& binding)
      : values_(values, binding), rule_(binding.rule) {}

  /// It shows all that earlier rounds offered, and may show some offers of this one.
  YOKE_HD T operator[](std::uint64_t i) const { return detail::load_relaxed(values_[i]); }

  /// Applies the rule. Returns whether this side's copy changed, which a sum is taken to.
  YOKE_HD bool offer(std::uint64_t i, T value) const {
    if (rule_ == CombineRule::sum) {
      detail::add_relaxed(values_[i], value);
      return true;
    }
    for (T seen = (*this)[i]; rule_ == CombineRule::min ? value < seen : value > seen;) {
      if (detail::replace_relaxed(values_[i], seen, value)) return true;
    }
    return false;
  }

 private:
  Tile<T> values_;
  CombineRule rule_;
};

}  // namespace YOKE_TILE_CHECKS
}  // namespace yoke
