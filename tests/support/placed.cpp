#include "support/placed.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace yoke::test {
namespace {
constexpr std::size_t guard_size = 256;
constexpr unsigned char guard_byte = 0xA5;
}  // namespace

Placed::Placed(Runtime& runtime, Memory memory, View values, std::uint64_t offset)
    : lead_(guard_size + offset * size_of(values.dtype)),
      pageable_(lead_ + values.bytes().size + guard_size, guard_byte) {
  std::copy_n(static_cast<const unsigned char*>(values.data), values.bytes().size,
              &pageable_[lead_]);
  unsigned char* start = pageable_.data();
  if (memory == Memory::pinned) {
    pinned_ = Buffer<unsigned char>(runtime, pageable_.size());
    start = pinned_.data();
    std::ranges::copy(pageable_, start);
  } else if (memory == Memory::device) {
    device_.emplace(runtime, pageable_.size()).upload(pageable_);
    start = device_->data();
  }
  view_ = {start + lead_, values.size, values.dtype, memory == Memory::device};
}

Values Placed::read_back() const {
  std::vector<unsigned char> all = pageable_;
  if (device_) device_->download(all);
  if (pinned_.size() != 0) std::ranges::copy(pinned_, all.begin());
  const std::span<const unsigned char> bytes(all);
  EXPECT_EQ(std::ranges::count(bytes.first(lead_), guard_byte), lead_) << "wrote before the start";
  EXPECT_EQ(std::ranges::count(bytes.last(guard_size), guard_byte), guard_size)
      << "wrote past the end";
  return Values({&all[lead_], view_.size, view_.dtype});
}

}  // namespace yoke::test
