// What surrounds the code that yoke/_body makes of a Python function. NVRTC compiles
// this too.
#pragma once

#include <cstddef>
#include <cstdint>

#include "yoke/detail/loop_frame.hpp"

namespace yoke::python {

// NOLINTBEGIN(*-avoid-c-arrays): device code reads these.

/// An integer of 128 bits; or a double, whose bits are `low`.
struct Value {
  std::uint64_t low;
  std::int64_t high;

  YOKE_HD static Value of(double real) {
    Value value{};
    memcpy(&value.low, &real, sizeof(real));
    return value;
  }
  [[nodiscard]] YOKE_HD double real() const {
    double real = 0;
    memcpy(&real, &low, sizeof(real));
    return real;
  }
};

struct Join {
  CombineRule rule;
  bool is_real;

  YOKE_HD Value operator()(Value left, Value right) const {
    if (rule == CombineRule::sum) {
      if (is_real) return Value::of(left.real() + right.real());
      const std::uint64_t low = left.low + right.low;
      return {low, left.high + right.high + (low < left.low ? 1 : 0)};
    }
    bool is_less = left.high != right.high ? left.high < right.high : left.low < right.low;
    if (is_real) {
      // NaN wins, and -0 is less than 0, so that the order of the terms does not show.
      const double one = left.real();
      const double other = right.real();
      if (one != one || other != other) return one != one ? left : right;
      is_less = one != other ? one < other : left.low > right.low;
    }
    return is_less == (rule == CombineRule::min) ? left : right;
  }
};

/// Why a call of the body did not return. yoke/_body/signature.py gives the numbers.
struct Fault {
  static constexpr std::uint64_t first_raised = 1024;

  std::uint64_t number;  ///< 0 for none.
  std::int64_t index;    ///< The one that was refused.
  std::uint64_t point[max_axes];
};

/// What an entry leaves: the join of its calls' values, or the fault at which it stopped.
struct Outcome {
  Value value;
  Fault fault;
};

/// The arguments that are the same for each call.
template <std::size_t Words>
struct Arguments {
  detail::Box inner;  ///< The indices at which the fast entry may run.
  std::uint64_t words[Words + 1];
};

#ifdef __CUDACC__

/// Stands for an array's element, of which the loop's kernel needs only the size.
template <std::size_t Size>
struct Cell {
  char bytes[Size];
};

#define YOKE_PYTHON_ENTRY(name)                                                      \
  __forceinline__ static void name(const std::uint64_t* first, std::uint64_t count,  \
                                   std::uint64_t stride, const void* const* origins, \
                                   const std::uint64_t* words, std::uint64_t* out)

/// The *rim* is the part of the grid outside the inner box. Code for it takes many registers, so a
/// loop that has none gets a kernel without.
template <class Entries, unsigned Rank, std::size_t Words, bool HasRim>
struct GpuBody : Arguments<Words> {
  static constexpr bool runs_strips = true;

  template <class... Element>
  __forceinline__ Value run(detail::Strip strip, void* fault, Element*... origin) const {
    const std::uint64_t all[max_axes] = {strip.at.volume, strip.at.plane, strip.at.line,
                                         strip.cell};
    const std::uint64_t* const first = all + max_axes - Rank;
    const void* const origins[] = {origin..., nullptr};
    std::uint64_t out[sizeof(Outcome) / 8];
    if (!HasRim || is_inner(first, (strip.count - 1) * strip.stride)) {
      Entries::fast(first, strip.count, strip.stride, origins, this->words, out);
    } else if constexpr (HasRim) {
      Entries::careful(first, strip.count, strip.stride, origins, this->words, out);
    }
    // The first thread to fail has the record. The host reads it once the kernels have ended.
    auto* const record = static_cast<unsigned long long*>(fault);
    if ((HasRim || Entries::may_fault) && out[2] != 0 && atomicCAS(record, 0, out[2]) == 0) {
      for (unsigned word = 1; word < 2 + Rank; ++word) record[word] = out[2 + word];
    }
    return {out[0], static_cast<std::int64_t>(out[1])};
  }

  /// Whether a strip is, whose last cell lies `length` beyond its first.
  __forceinline__ bool is_inner(const std::uint64_t* first, unsigned length) const {
    bool inside = true;
    for (unsigned axis = 0; axis < Rank; ++axis) {
      const Range allowed = this->inner.axis(Rank, axis);
      const unsigned more = axis == (Rank == 1 ? 0 : Rank - 2) ? length : 0;
      inside = inside && first[axis] >= allowed.begin && first[axis] + more < allowed.end;
    }
    return inside;
  }
};

#endif

// NOLINTEND(*-avoid-c-arrays)

}  // namespace yoke::python
