// Comparison by value, done on bits, so that the bodies need to know only an element's size.
#pragma once

#include <cstdint>

#include "yoke/range.hpp"
#include "yoke/scalar.hpp"

namespace yoke::detail {

/// Drops an element whose bits under `mask` are from `lowest` to `lowest + extra`. The mask lets
/// both zeros match, and the range all NaNs.
struct DropRule {
  std::uint64_t mask = 0;
  std::uint64_t lowest = 0;
  std::uint64_t extra = 0;

  template <class Word>
  [[nodiscard]] YOKE_HD bool keeps(Word bits) const {
    return static_cast<Word>((bits & static_cast<Word>(mask)) - static_cast<Word>(lowest)) >
           static_cast<Word>(extra);
  }
};

/// Throws InvalidArgument if a `dtype` cannot hold `drop`.
DropRule drop_rule(DType dtype, const Scalar& drop);

}  // namespace yoke::detail
