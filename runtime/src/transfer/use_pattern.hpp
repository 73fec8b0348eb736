// Foretells when something will next be used, from the gaps between its earlier uses.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace yoke::detail {

/// A program's loops come round again and again, so the gaps between one array's uses repeat. The
/// next gap is taken to be the one that followed the longest earlier match of the latest gaps.
class UsePattern {
 public:
  /// Times ascend from 1.
  void use_at(std::uint64_t time) {
    if (last_use_ != 0) {
      std::shift_right(gaps_.begin(), gaps_.end(), 1);
      gaps_.front() = time - last_use_;
      known_ = std::min(known_ + 1, gaps_.size());
      next_gap_ = gaps_.at(period() - 1);
    }
    last_use_ = time;
  }

  [[nodiscard]] std::uint64_t last_use() const { return last_use_; }
  /// The last use, if there has been only one.
  [[nodiscard]] std::uint64_t next_use() const { return last_use_ + next_gap_; }
  /// By then the pattern has plainly ended. An extra loop that only delays a use does not end it.
  [[nodiscard]] std::uint64_t expiry() const { return last_use_ + 2 * next_gap_; }

 private:
  [[nodiscard]] std::size_t period() const {
    std::size_t best = 1;
    std::size_t longest = 0;
    for (std::size_t shift = 1; shift + longest < known_; ++shift) {
      std::size_t length = 0;
      while (shift + length < known_ && gaps_.at(length) == gaps_.at(shift + length)) ++length;
      if (length <= longest) continue;
      longest = length;
      best = shift;
    }
    return best;
  }

  std::array<std::uint64_t, 32> gaps_{};  ///< The latest first.
  std::size_t known_ = 0;
  std::uint64_t last_use_ = 0;
  std::uint64_t next_gap_ = 0;
};

}  // namespace yoke::detail
