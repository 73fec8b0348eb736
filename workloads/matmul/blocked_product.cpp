// The CPU's product for i32, for a narrow B, and where there is no BLAS that knows this CPU.
#include <algorithm>
#include <array>
#include <cstring>

#include "matmul/cpu_product.hpp"

#include "simd.hpp"

#define HWY_TARGET_INCLUDE "matmul/blocked_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace yoke::detail::HWY_NAMESPACE {
namespace {

/// Multiplies by a B of one column, with a row's terms side by side in a vector's lanes.
template <class T>
class ColumnProduct {
 public:
  // NOLINTNEXTLINE(*-member-init): run() sets what is read of the column.
  explicit ColumnProduct(const Operands& operands) : operands_(operands) {}

  void run() {
    for (std::uint64_t term = 0; term < operands_.k; term += column_.size()) {
      const Range terms{term, std::min(term + column_.size(), operands_.k)};
      for (std::uint64_t at = 0; at < terms.size(); ++at)
        column_[at] = static_cast<const T*>(operands_.b)[(term + at) * operands_.b_steps.row];
      std::uint64_t row = 0;
      for (; row + strip_rows <= operands_.m; row += strip_rows) add<strip_rows>(row, terms);
      for (; row < operands_.m; ++row) add<1>(row, terms);
    }
  }

 private:
  static constexpr std::uint64_t strip_rows = 4;
  static constexpr std::uint64_t lanes = 32 / sizeof(T);  // Wider ones take longer to add up.
  using Vector [[gnu::vector_size(32), gnu::aligned(alignof(T)), gnu::may_alias]] = T;
  struct Sum {
    Vector each;
  };

  template <std::uint64_t rows>
  void add(std::uint64_t first_row, Range terms) const {
    const std::uint64_t pitch = operands_.a_steps.row;
    const T* const a = static_cast<const T*>(operands_.a) + first_row * pitch + terms.begin;
    T* const c = static_cast<T*>(operands_.c) + first_row;
    std::array<T, rows> totals{};
    if (terms.begin != 0) std::copy_n(c, rows, totals.data());
    std::uint64_t term = 0;
    if (terms.size() >= lanes) {
      std::array<Sum, rows> sums{};
      for (; term + lanes <= terms.size(); term += lanes) {
        for (std::uint64_t row = 0; row < rows; ++row) {
          sums[row].each += *reinterpret_cast<const Vector*>(a + row * pitch + term) *
                            *reinterpret_cast<const Vector*>(&column_[term]);
        }
      }
      for (std::uint64_t row = 0; row < rows; ++row) {
        for (std::uint64_t lane = 0; lane < lanes; ++lane) totals[row] += sums[row].each[lane];
      }
    }
    for (std::uint64_t left = terms.size() % lanes; left != 0; --left, ++term) {
      for (std::uint64_t row = 0; row < rows; ++row)
        totals[row] += a[row * pitch + term] * column_[term];
    }
    for (std::uint64_t row = 0; row < rows; ++row) c[row] = totals[row];
  }

  Operands operands_;
  std::array<T, (16 << 10) / sizeof(T)> column_;
};

/// Copies B a panel at a time, and runs each strip of A's rows past it with C's sums in registers.
template <class T>
class BlockedProduct {
 public:
  // NOLINTNEXTLINE(*-member-init): pack() sets what is read of the panel.
  explicit BlockedProduct(const Operands& operands) : operands_(operands) {}

  void run() {
    for (std::uint64_t term = 0; term < operands_.k; term += panel_terms) {
      const Range terms{term, std::min(term + panel_terms, operands_.k)};
      for (std::uint64_t col = 0; col < operands_.n; col += panel_cols) {
        const Range cols{col, std::min(col + panel_cols, operands_.n)};
        pack(terms, cols);
        std::uint64_t row = 0;
        for (; row + strip_rows <= operands_.m; row += strip_rows) {
          cols.size() <= lanes ? add<strip_rows, false>(row, terms, cols)
                               : add<strip_rows, true>(row, terms, cols);
        }
        for (; row < operands_.m; ++row) add<1, true>(row, terms, cols);
      }
    }
  }

 private:
  // A strip's sums fill half or more of the vector registers, and a panel fits in the L1 cache.
  static constexpr std::size_t vector_bytes = HWY_TARGET == HWY_AVX3 ? 64 : 32;
  static constexpr std::uint64_t strip_rows = HWY_TARGET == HWY_AVX3 ? 8 : 4;
  static constexpr std::uint64_t panel_terms = 256;
  static constexpr std::uint64_t lanes = vector_bytes / sizeof(T);
  static constexpr std::uint64_t panel_cols = 2 * lanes;

  // Not a Highway vector, whose portable fallback may have a single lane.
  using Vector [[gnu::vector_size(vector_bytes)]] = T;
  using Loose [[gnu::vector_size(vector_bytes), gnu::aligned(alignof(T)), gnu::may_alias]] = T;
  struct alignas(vector_bytes) Line {
    Vector left;
    Vector right;
  };

  void pack(Range terms, Range cols) {
    const auto [row_step, column_step] = operands_.b_steps;
    const T* b =
        static_cast<const T*>(operands_.b) + terms.begin * row_step + cols.begin * column_step;
    for (std::uint64_t term = 0; term < terms.size(); ++term, b += row_step) {
      if (cols.size() == panel_cols && column_step == 1) {
        std::memcpy(&panel_[term], b, sizeof(Line));
        continue;
      }
      std::array<T, panel_cols> line{};
      for (std::uint64_t col = 0; col < cols.size(); ++col) line[col] = b[col * column_step];
      std::memcpy(&panel_[term], line.data(), sizeof(Line));
    }
  }

  template <std::uint64_t rows, bool is_wide>
  void add(std::uint64_t first_row, Range terms, Range cols) const {
    const auto [row_step, column_step] = operands_.a_steps;
    const T* a =
        static_cast<const T*>(operands_.a) + first_row * row_step + terms.begin * column_step;
    std::array<Line, rows> sums{};
    for (std::uint64_t term = 0; term < terms.size(); ++term) {
      std::uint64_t index = term * column_step;
      for (Line& sum : sums) {
        sum.left += a[index] * panel_[term].left;
        if constexpr (is_wide) sum.right += a[index] * panel_[term].right;
        index += row_step;
      }
    }
    T* c = static_cast<T*>(operands_.c) + first_row * operands_.n + cols.begin;
    // Where the panel has whole rows of C, what spills into the next is replaced in its turn.
    constexpr std::uint64_t width = is_wide ? panel_cols : lanes;
    const bool may_spill =
        cols.size() == operands_.n && (operands_.m - first_row - rows + 1) * operands_.n >= width;
    const bool is_whole = terms.begin == 0 && (may_spill || cols.size() == width);
#pragma GCC unroll 8
    for (const Line& sum : sums) {
      if (is_whole) {
        *reinterpret_cast<Loose*>(c) = sum.left;
        if constexpr (is_wide) *reinterpret_cast<Loose*>(c + lanes) = sum.right;
      } else {
        store_part({sum.left, sum.right}, c, cols.size(), terms.begin != 0);
      }
      c += operands_.n;
    }
  }

  static void store_part(const Line& sum, T* c, std::uint64_t count, bool adds) {
    std::array<T, panel_cols> line{};
    std::memcpy(line.data(), &sum, sizeof(sum));
    if (adds) {
      for (std::uint64_t col = 0; col < count; ++col) c[col] += line[col];
    } else {
      std::copy_n(line.data(), count, c);
    }
  }

  Operands operands_;
  std::array<Line, panel_terms> panel_;
};

template <class T>
void multiply_as(const Operands& operands) {
  if (operands.n == 1 && operands.a_steps.column == 1) {
    ColumnProduct<T>(operands).run();
  } else {
    BlockedProduct<T>(operands).run();
  }
}

HWY_FLATTEN void multiply_band(const Operands& operands) {
  if (operands.dtype == DType::f32) {
    multiply_as<float>(operands);
  } else if (operands.dtype == DType::f64) {
    multiply_as<double>(operands);
  } else {
    multiply_as<std::uint32_t>(operands);  // Unsigned sums wrap to the same bits.
  }
}

/// A band's part of A, and of C if that is narrow, stay in the cache from panel to panel.
void multiply(const Operands& operands) {
  constexpr std::uint64_t band_rows = 512;
  for (std::uint64_t row = 0; row < operands.m; row += band_rows) {
    multiply_band(operands.of_rows({row, std::min(row + band_rows, operands.m)}));
  }
}

}  // namespace
}  // namespace yoke::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace yoke::detail {

void blocked_product(const Operands& operands) { YOKE_WIDEST(multiply)(operands); }

}  // namespace yoke::detail
#endif
