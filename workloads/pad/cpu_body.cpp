#include <algorithm>
#include <bit>
#include <cstring>

#include "pad/row_layout.hpp"
#include "pad/stream_copy.hpp"
#include "yoke/pad.hpp"

namespace yoke {
namespace {

using detail::RowLayout;

/// Moves a claim's rows. Its source is in the matrix, except for a part that was saved.
class RowMover {
 public:
  RowMover(const RowLayout& layout, Range saved, const std::byte* copy)
      : layout_(layout), saved_(saved), copy_(copy) {}

  /// Rows that move up go last first, and rows that move down first first, so that none is
  /// overwritten before it has moved.
  void write(Range target) const {
    if (target.empty()) return;
    const std::uint64_t first = target.begin / layout_.target_row();
    const std::uint64_t last = (target.end - 1) / layout_.target_row();
    for (std::uint64_t step = 0; step <= last - first; ++step) {
      write_row(layout_.growing ? last - step : first + step, target);
    }
    detail::stream_fence();
  }

 private:
  void write_row(std::uint64_t row, Range target) const {
    const std::uint64_t start = row * layout_.target_row();
    const std::uint64_t begin = std::max(start, target.begin);
    const std::uint64_t end = std::min(start + layout_.target_row(), target.end);
    const std::uint64_t data_end = std::clamp(start + layout_.packed_row, begin, end);
    const std::uint64_t from = row * layout_.source_row() + (begin - start);
    move(begin, {from, from + (data_end - begin)});
    fill({data_end, end});
  }

  // The saved part is at one end of the source. It goes last, as it may land on the other part.
  void move(std::uint64_t to, Range from) const {
    const Range kept{std::clamp(saved_.begin, from.begin, from.end),
                     std::clamp(saved_.end, from.begin, from.end)};
    unsigned char* const data = layout_.data;
    const Range live =
        kept.begin == from.begin ? Range{kept.end, from.end} : Range{from.begin, kept.begin};
    if (!live.empty()) move_within(to + (live.begin - from.begin), live);
    if (kept.empty()) return;
    std::memcpy(data + to + (kept.begin - from.begin), copy_ + (kept.begin - saved_.begin),
                kept.size());
  }

  void move_within(std::uint64_t to, Range from) const {
    unsigned char* const data = layout_.data;
    const std::uint64_t distance = layout_.growing ? to - from.begin : from.begin - to;
    // A short row would be mostly the ends of cache lines.
    if (from.size() < 1024 ||
        distance < std::max<std::uint64_t>(detail::min_stream_distance, from.size())) {
      std::memmove(data + to, data + from.begin, from.size());
      return;
    }
    // What moves next lies further on in a long row, but otherwise in the next row to move.
    constexpr std::ptrdiff_t reach = 8192;
    const auto row = static_cast<std::ptrdiff_t>(layout_.source_row());
    const std::ptrdiff_t lead = layout_.growing && row < 4 * reach ? -std::max(reach, row) : reach;
    detail::stream_copy(data + to, data + from.begin, from.size(), lead);
  }

  void fill(Range bytes) const {
    unsigned char* const data = layout_.data;
    const std::uint64_t word = std::rotr(layout_.fill, static_cast<int>(bytes.begin % 8 * 8));
    std::uint64_t at = bytes.begin;
    for (; at + sizeof(word) <= bytes.end; at += sizeof(word))
      std::memcpy(data + at, &word, sizeof(word));
    for (; at < bytes.end; ++at) data[at] = layout_.fill_at(at);
  }

  RowLayout layout_;
  Range saved_;
  const std::byte* copy_;
};

/// The part of a source that later tasks will overwrite: all that its own target does not cover.
Range overhang(const RowLayout& layout, Range source, Range target) {
  if (layout.growing) return {source.begin, std::clamp(target.begin, source.begin, source.end)};
  return {std::clamp(target.end, source.begin, source.end), source.end};
}

}  // namespace

void Padding::cpu(const Claim& claim, State& state) const {
  const RowLayout& layout = *layout_;
  const Range source = layout.source(claim.tasks());
  const Range target = layout.target(claim.tasks());
  const Range predecessors = layout.predecessors(claim.tasks());
  const Range saved = overhang(layout, source, target);

  // Where the rows move far, the whole source overhangs and its predecessors are long done. Moving
  // it straight to its target then loads it sooner than saving it would, and still never waits.
  if (saved == source && claim.ready(predecessors)) {
    RowMover(layout, {}, nullptr).write(target);
    return claim.publish();
  }

  if (state.saved.size() < saved.size()) state.saved.resize(saved.size());
  std::copy_n(reinterpret_cast<const std::byte*>(layout.data) + saved.begin, saved.size(),
              state.saved.data());
  claim.publish();
  if (claim.wait(predecessors)) RowMover(layout, saved, state.saved.data()).write(target);
}

}  // namespace yoke
