// Test data in any kind of memory.
#pragma once

#include <optional>
#include <vector>

#include "support/random.hpp"
#include "yoke/buffer.hpp"

namespace yoke::test {

/// A copy of some values between two bands of guard bytes.
class Placed {
 public:
  /// The copy starts `offset` elements past a 256-byte boundary, or past malloc's alignment if it
  /// is pageable.
  Placed(Runtime& runtime, Memory memory, View values, std::uint64_t offset = 0);

  [[nodiscard]] MutableView view() const { return view_; }
  /// What it holds now. Fails the test if a guard byte has changed.
  [[nodiscard]] Values read_back() const;

 private:
  std::size_t lead_;
  std::vector<unsigned char> pageable_;
  Buffer<unsigned char> pinned_;
  std::optional<DeviceBuffer<unsigned char>> device_;
  MutableView view_;
};

}  // namespace yoke::test
