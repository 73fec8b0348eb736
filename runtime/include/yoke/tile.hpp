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
  unsigned use = 0;
  unsigned rank = 1;
  std::uint64_t lengths[3] = {};
  /// In bytes: where a sum lies among the loop's sums, which is also its place in a block's shared
  /// memory; or where an array that is read whole has a copy there.
  std::uint64_t offset = 0;
  CombineRule rule = CombineRule::sum;
  bool is_workers_own = false;  ///< A CPU worker has put memory of its own in the array's place.
  // For the checks.
  Range allowed[3] = {};
  bool own_rows = false;  ///< A call has only the rows of its indices, and the halo.
  std::uint64_t halo = 0;
};

/// Throws Error. `count` of the `indices` were given.
[[noreturn]] void refuse_index(const Binding& binding, const std::uint64_t (&indices)[3],
                               unsigned count);

YOKE_HD inline void check_index(const Binding& binding, unsigned count, std::uint64_t first,
                                std::uint64_t second = 0, std::uint64_t third = 0) {
  const std::uint64_t row = binding.lengths[1] * binding.lengths[2];
  const bool flat = count == 1 && row != 0;
  const std::uint64_t at[3] = {flat ? first / row : first,
                               flat ? first % row / binding.lengths[2] : second,
                               flat ? first % binding.lengths[2] : third};
  bool inside = count == 1 || count == binding.rank;
  for (unsigned axis = 0; axis < 3; ++axis) {
    inside =
        inside && at[axis] >= binding.allowed[axis].begin && at[axis] < binding.allowed[axis].end;
  }
  if (inside) return;
#ifdef __CUDA_ARCH__
  printf(
      "yoke: a body reached array %u of its uses at (%lld, %lld, %lld), which it did not declare\n",
      binding.use, static_cast<long long>(at[0]), static_cast<long long>(at[1]),
      static_cast<long long>(at[2]));
  __trap();
#else
  refuse_index(binding, {first, second, third}, count);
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
      : origin_(origin),
        second_(static_cast<std::uint32_t>(binding.lengths[1])),
        third_(static_cast<std::uint32_t>(binding.lengths[2])) {
#ifdef YOKE_CHECKED
    binding_ = binding;
#endif
  }

  YOKE_HD T& operator()(std::uint64_t i) const { return at(i, 1, i); }
  YOKE_HD T& operator[](std::uint64_t i) const { return at(i, 1, i); }
  YOKE_HD T& operator()(std::uint64_t y, std::uint64_t x) const {
    return at(y * second_ + x, 2, y, x);
  }
  YOKE_HD T& operator()(std::uint64_t z, std::uint64_t y, std::uint64_t x) const {
    return at((z * second_ + y) * third_ + x, 3, z, y, x);
  }

 private:
  template <class... Index>
  YOKE_HD T& at(std::uint64_t place, [[maybe_unused]] unsigned count,
                [[maybe_unused]] Index... indices) const {
#ifdef YOKE_CHECKED
    detail::check_index(binding_, count, indices...);
#endif
    return origin_[place];
  }

  // Two words, so that a body that is not inlined gets it in registers.
  T* origin_;
  std::uint32_t second_;
  std::uint32_t third_;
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
