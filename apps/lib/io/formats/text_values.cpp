#include "io/formats/text_values.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "io/base/array.hpp"
#include "io/base/pipeline.hpp"

namespace yoke::io {

CellValue::CellValue(const Scalar& value) {
  if (value.is_float()) {
    *this = CellValue(value.to<double>().value());
  } else if (const std::optional<std::int64_t> whole = value.to<std::int64_t>()) {
    *this = CellValue(*whole);
  } else {
    *this = {Kind::huge, value.to<std::uint64_t>().value()};
  }
}

void CellValues::store(DType dtype, std::byte* to) const {
  dispatch(dtype, [&]<class T>(T) {
    for (std::size_t at = 0, count = size(); at < count; ++at) {
      const T element = (*this)[at].as<T>();
      std::memcpy(to + at * sizeof(T), &element, sizeof(T));
    }
  });
}

void CellValues::store_presence(std::byte* to) const {
  std::ranges::transform(kinds_, to, [](CellValue::Kind kind) {
    return kind == CellValue::Kind::missing ? std::byte{0} : std::byte{1};
  });
}

KeptValues::KeptValues(std::uint64_t most_bytes)
    : room_(std::min(most_bytes, usable_memory() / 8)) {}

std::size_t KeptValues::open_array() {
  arrays_.emplace_back();
  return arrays_.size() - 1;
}

void KeptValues::append(std::size_t array, const CellValues& values) {
  if (overflowed_) return;
  overflowed_ = values.bytes() > room_;
  if (overflowed_) {
    for (std::vector<Stretch>& kept : arrays_) kept.clear();
    malloc_trim(0);  // The heap would hold on to them, beside the pages of a stream.
    return;
  }
  room_ -= values.bytes();
  std::vector<Stretch>& kept = arrays_[array];
  kept.push_back({values, kept.empty() ? 0 : kept.back().first + kept.back().values.size()});
}

bool KeptValues::for_each(std::size_t array, unsigned threads, const UseValues& use) const {
  if (overflowed_) return false;
  // Enough that two threads seldom write to one page, even a huge one.
  constexpr std::size_t in_a_piece = 64;
  std::span<const Stretch> left = arrays_[array];
  threads = static_cast<unsigned>(std::clamp<std::size_t>(left.size() / in_a_piece, 1, threads));
  std::vector<std::span<const Stretch>> pieces(Pipeline::slots(threads));
  const auto fetch = [&](std::size_t slot) {
    pieces[slot] = left.first(std::min(in_a_piece, left.size()));
    left = left.subspan(pieces[slot].size());
    return !left.empty();
  };
  const auto work = [&](std::size_t slot) {
    for (const Stretch& stretch : pieces[slot]) use(stretch.values, stretch.first);
  };
  Pipeline{fetch, work, [](std::size_t /*slot*/) {}}.run(threads);
  return true;
}

}  // namespace yoke::io
