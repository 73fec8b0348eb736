// The CPU's product for i32, and for floats where there is no BLAS that knows this CPU.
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
    std::uint64_t row = first_row;
    for (const Line& sum : sums) {
      std::array<T, panel_cols> line{};
      std::memcpy(line.data(), &sum, sizeof(sum));
      T* c = static_cast<T*>(operands_.c) + row++ * operands_.n + cols.begin;
      if (terms.begin == 0) {
        std::copy_n(line.data(), cols.size(), c);
      } else {
        for (std::uint64_t col = 0; col < cols.size(); ++col) c[col] += line[col];
      }
    }
  }

  Operands operands_;
  std::array<Line, panel_terms> panel_;
};

HWY_FLATTEN void multiply_band(const Operands& operands) {
  if (operands.dtype == DType::f32) {
    BlockedProduct<float>(operands).run();
  } else if (operands.dtype == DType::f64) {
    BlockedProduct<double>(operands).run();
  } else {
    BlockedProduct<std::uint32_t>(operands).run();  // Unsigned sums wrap to the same bits.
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
