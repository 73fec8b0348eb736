#include <algorithm>
#include <bit>
#include <cstring>

#include "pad/geometry.hpp"
#include "pad/padded_copy.hpp"
#include "pad/stream_copy.hpp"
#include "yoke/pad.hpp"

namespace yoke {
namespace {

using detail::RowLayout;

/// Moves a claim's rows. Their source is in the buffer, except for a part that was saved.
class RowMover {
 public:
  RowMover(const RowLayout& layout, unsigned char* buffer, Range saved = {},
           const std::byte* copy = nullptr)
      : layout_(layout), buffer_(buffer), saved_(saved), copy_(copy) {}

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
    const auto [columns, origin] = layout_.source_of(row);
    const Range data{std::clamp(start + columns.begin, begin, end),
                     std::clamp(start + columns.end, begin, end)};
    const std::uint64_t from = origin + (data.begin - start - columns.begin);
    if (!data.empty()) move(data.begin, {from, from + data.size()});
    fill({begin, data.begin});
    fill({data.end, end});
  }

  // The saved part is at one end of the source. It goes last, as it may land on the other part.
  void move(std::uint64_t to, Range from) const {
    const Range kept{std::clamp(saved_.begin, from.begin, from.end),
                     std::clamp(saved_.end, from.begin, from.end)};
    const Range live =
        kept.begin == from.begin ? Range{kept.end, from.end} : Range{from.begin, kept.begin};
    if (!live.empty()) move_within(to + (live.begin - from.begin), live);
    if (kept.empty()) return;
    std::memcpy(buffer_ + to + (kept.begin - from.begin), copy_ + (kept.begin - saved_.begin),
                kept.size());
  }

  void move_within(std::uint64_t to, Range from) const {
    const std::uint64_t distance = layout_.growing ? to - from.begin : from.begin - to;
    // A short row would be mostly the ends of cache lines.
    if (from.size() < 1024 ||
        distance < std::max<std::uint64_t>(detail::min_stream_distance, from.size())) {
      std::memmove(buffer_ + to, buffer_ + from.begin, from.size());
      return;
    }
    // What moves next lies further on in a long row, but otherwise in the next row to move.
    constexpr std::ptrdiff_t reach = 8192;
    const auto row = static_cast<std::ptrdiff_t>(layout_.source_row());
    const std::ptrdiff_t lead = layout_.growing && row < 4 * reach ? -std::max(reach, row) : reach;
    detail::stream_copy(buffer_ + to, buffer_ + from.begin, from.size(), lead);
  }

  void fill(Range bytes) const {
    unsigned char* const data = buffer_;
    const std::uint64_t word = std::rotr(layout_.fill, static_cast<int>(bytes.begin % 8 * 8));
    std::uint64_t at = bytes.begin;
    for (; at + sizeof(word) <= bytes.end; at += sizeof(word))
      std::memcpy(data + at, &word, sizeof(word));
    for (; at < bytes.end; ++at) data[at] = layout_.fill_at(at);
  }

  RowLayout layout_;
  unsigned char* buffer_;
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
  if (copy_) return copy_->cpu(claim);
  const RowLayout& layout = core_->layout;
  const Range target = layout.target(claim.tasks());
  auto* const data = static_cast<unsigned char*>(core_->buffer.data);
  const Range source = layout.source(claim.tasks());
  const Range predecessors = layout.predecessors(claim.tasks());
  const Range saved = overhang(layout, source, target);

  // Where the rows move far, the whole source overhangs and its predecessors are long done. Moving
  // it straight to its target then loads it sooner than saving it would, and still never waits.
  if (saved == source && claim.ready(predecessors)) {
    RowMover(layout, data).write(target);
    return claim.publish();
  }

  if (state.saved.size() < saved.size()) state.saved.resize(saved.size());
  std::copy_n(reinterpret_cast<const std::byte*>(data) + saved.begin, saved.size(),
              state.saved.data());
  claim.publish();
  if (claim.wait(predecessors)) RowMover(layout, data, saved, state.saved.data()).write(target);
}

}  // namespace yoke
