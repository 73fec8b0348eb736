// The CPU's inner loop of compaction.
#pragma once

#include <cstddef>
#include <cstdint>

#include "compact/drop_rule.hpp"

namespace yoke::detail {

/// Copies those of `count` elements that `rule` keeps, and returns their number. `to` needs room
/// for all `count`: what lies past the kept ones is overwritten too. It may be `from`.
std::uint64_t copy_kept(DType dtype, const DropRule& rule, const std::byte* from,
                        std::uint64_t count, std::byte* to);

}  // namespace yoke::detail
