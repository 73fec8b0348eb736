#include "pad/padded_copy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <string>
#include <vector>

#include "pad/geometry.hpp"
#include "strided/whole.hpp"
#include "task_size.hpp"
#include "view_checks.hpp"

namespace yoke::detail {
namespace {

constexpr std::uint64_t copy_task_bytes = 60 << 10;
/// One core copies so many bytes of long rows sooner than it calls the others.
constexpr std::uint64_t lone_copy_bytes = 640 << 10;
/// Rows are copied a run at a time for so many bytes of them, which stay in the cache meanwhile.
constexpr std::uint64_t row_block_bytes = 16 << 10;

/// Cuts the source's axes where the padding's begin. To unpad, it moves the source's offset too.
std::vector<CopyAxis> copy_axes(const PadGeometry& geometry, Arrangement& source, bool growing) {
  std::vector<PadAxis> given = geometry.axes;
  if (geometry.cell != 1) given.push_back({geometry.cell});
  std::vector<CopyAxis> axes;
  axes.reserve(given.size());
  for (; !given.empty(); given.pop_back()) {
    const PadAxis& axis = given.back();
    std::uint64_t left = growing ? axis.length : axis.padded();
    // An axis with no padding may be several of the source's.
    while (axis.length == axis.padded() && left > source.axes.back().length &&
           left % source.axes.back().length == 0) {
      const auto [length, step] = source.axes.back();
      axes.push_back({{length, 0, length}, step});
      left /= length;
      source.axes.pop_back();
    }
    Stride& rest = source.axes.back();
    if (rest.length % left != 0) {
      throw InvalidArgument("the source's strides do not have the axes that the padding has");
    }
    if (axis.length == axis.padded()) {
      axes.push_back({{left, 0, left}, rest.step});
    } else if (growing) {
      axes.push_back({{axis.length, axis.before, axis.padded()}, rest.step});
    } else {
      axes.push_back({{axis.length, 0, axis.length}, rest.step});
      source.offset += axis.before * rest.step;
    }
    rest = {rest.length / left, rest.step * static_cast<std::int64_t>(left)};
    if (rest.length == 1 && source.axes.size() > 1) source.axes.pop_back();
  }
  std::erase_if(axes, [](const CopyAxis& axis) { return axis.padded == 1; });
  if (axes.empty()) axes = {{{1, 0, 1}, 0}};
  std::ranges::reverse(axes);
  return axes;
}

/// The bits of where a copy starts and of its steps, which tell what its elements are aligned to.
std::uintptr_t address_bits(std::uintptr_t first, const void* target,
                            std::span<const CopyAxis> axes) {
  auto bits = first | reinterpret_cast<std::uintptr_t>(target);
  for (const CopyAxis& axis : axes) bits |= axis.step;
  return bits;
}

/// Where the last axis is packed and has no padding, its elements go several to a word: a pixel's
/// channels, say. It changes the `target`'s type to that of the words.
void widen(std::vector<CopyAxis>& axes, std::uintptr_t first, MutableView& target) {
  const std::uint64_t bytes = size_of(target.dtype);
  const CopyAxis last = axes.back();
  if (last.length != last.padded || last.step != static_cast<std::int64_t>(bytes)) return;
  const int shift =
      std::countr_zero(address_bits(first, target.data, std::span(axes).first(axes.size() - 1)) |
                       last.length * bytes | 8);
  const std::uint64_t joined = (std::uint64_t{1} << shift) / bytes;
  if (joined < 2) return;
  target.size /= joined;
  target.dtype = std::array{DType::u16, DType::u32, DType::u64}.at(shift - 1);
  axes.back() = {{last.length / joined, 0, last.length / joined}, std::int64_t{1} << shift};
  if (last.length == joined && axes.size() > 1) axes.pop_back();
}

/// Whether later elements of the target come from later in the source.
bool reads_in_order(const CopyLayout& layout) {
  const bool has_cell = layout.cell.length != 1;
  if (layout.mode != PadMode::constant) return false;
  if (has_cell && layout.cell.step < layout.code.stored_bytes()) return false;
  auto inside = has_cell ? layout.cell.step * static_cast<std::int64_t>(layout.cell.length)
                         : layout.code.stored_bytes();
  for (unsigned which = layout.rank; which-- != 0;) {
    const CopyAxis& axis = layout.axes[which];
    if (axis.step < inside) return false;
    inside = axis.step * static_cast<std::int64_t>(axis.length);
  }
  return true;
}

/// Where they do: the elements before this one lie before the offset, and the rest not.
std::uint64_t source_offset(const CopyLayout& layout, std::uint64_t index) {
  std::uint64_t offset = layout.offset;
  std::uint64_t inside = layout.size;
  for (const CopyAxis& axis : std::span(layout.axes).first(layout.rank)) {
    inside /= axis.padded;
    const std::uint64_t at = index / inside;
    index %= inside;
    if (at < axis.before) return offset;
    offset += std::min(at - axis.before, axis.length) * axis.step;
    if (at - axis.before >= axis.length) return offset;
  }
  return offset + index * layout.cell.step;
}

/// Writes the elements from `first` on, `width` of them in each of some `rows` of the target.
void copy_block(const CopyLayout& layout, const std::byte* source, std::byte* target,
                std::uint64_t first, std::uint64_t width, Stride rows) {
  const unsigned bytes = layout.code.bytes;
  const Stride cell = layout.cell;
  const CopyAxis& last = layout.axes[layout.rank - 1];
  const std::uint64_t pitch = width * bytes;
  for (std::uint64_t at = first; at < first + width;) {
    const CopyRun run = layout.run_at(at);
    const std::uint64_t left = first + width - at;
    std::uint64_t count = std::min(run.size, left);
    std::byte* const to = target + at * bytes;
    if (run.fills) {
      decode_rows({Encoding::plain, false, bytes}, reinterpret_cast<const std::byte*>(&layout.fill),
                  {rows.length, 0}, {count, 0}, to, pitch);
    } else if (rows.length != 1 || cell.length == 1 || count != cell.length) {
      decode_rows(layout.code, source + run.offset, rows, {count, run.step}, to, pitch);
    } else {
      // Cells that lie apart are the rows of one call.
      const PadRun along = last.run_at(at / cell.length % last.padded, layout.mode);
      const std::uint64_t cells = std::min(along.cells, left / cell.length);
      decode_rows(layout.code, source + run.offset, {cells, along.step * last.step}, cell, to,
                  cell.length * bytes);
      count *= cells;
    }
    at += count;
  }
}

}  // namespace

PaddedCopy::PaddedCopy(const Strided& source, MutableView target, const PadOptions& options,
                       PadDirection direction)
    : target_(target), growing_(direction == PadDirection::pad) {
  const PadGeometry geometry(options);
  if (growing_) require_data_to_extend(options);
  const std::uint64_t source_size = growing_ ? geometry.packed_size : geometry.padded_size;
  target_.size = growing_ ? geometry.padded_size : geometry.packed_size;
  require_room(source, source_size, "source");
  require_room(target, target_.size, "target");
  Strided used = source;
  if (used.is_packed()) used.size = source_size;
  memory_ = memory_of(used);
  if (source.dtype != target.dtype || overlap(memory_.bytes(), target_.bytes())) {
    throw InvalidArgument("the source and the target must have one type, and lie apart");
  }

  Arrangement arrangement = used.arrangement();
  const bool has_data = geometry.packed_size != 0;
  std::vector<CopyAxis> axes = has_data ? copy_axes(geometry, arrangement, growing_)
                                        : std::vector<CopyAxis>{{{0, 0, target_.size}, 0}};
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(memory_.data) + arrangement.offset;
  layout_.code = {arrangement.encoding, arrangement.swapped, 0};
  const bool is_plain = layout_.code.is_plain();
  if (is_plain && options.task_size == 0) widen(axes, first, target_);
  layout_.code.bytes = static_cast<unsigned>(size_of(target_.dtype));
  moves_whole_words_ = is_plain && address_bits(first, target.data, axes) % layout_.code.bytes == 0;
  layout_.cell = {1, 0};
  if (axes.size() > 1 && axes.back().length == axes.back().padded) {
    layout_.cell = {axes.back().length, axes.back().step};
    axes.pop_back();
  }
  if (axes.size() > max_strided_axes) {
    throw InvalidArgument("a padded copy can have at most " + std::to_string(max_strided_axes) +
                          " axes that are longer than 1");
  }
  std::ranges::copy(axes, std::begin(layout_.axes));
  layout_.rank = static_cast<unsigned>(axes.size());
  layout_.mode = growing_ && has_data ? options.mode : PadMode::constant;
  layout_.offset = static_cast<std::int64_t>(arrangement.offset);
  layout_.size = target_.size;
  if (growing_ && options.mode == PadMode::constant) {
    layout_.fill = repeated_fill(options.fill, target.dtype);
  }
  const CopyAxis& last = axes.back();
  const bool is_quick =
      is_plain &&
      last.step == static_cast<std::int64_t>(layout_.cell.length * layout_.code.bytes) &&
      last.length * last.step >= 256 && target_.bytes().size <= lone_copy_bytes;
  const bool on_gpu = target.on_device || source.on_device;
  // A small copy on a GPU is mostly latency, so all its blocks should run at once.
  const std::uint64_t task_bytes =
      on_gpu     ? spread_task_size(4 * target_.bytes().size, true, 4 << 10, 64 << 10)
      : is_quick ? lone_copy_bytes
                 : copy_task_bytes;
  layout_.task_size = options.task_size != 0 ? options.task_size : task_bytes / layout_.code.bytes;
  layout_.task_size = std::min(layout_.task_size, std::max<std::uint64_t>(layout_.size, 1));
}

Plan PaddedCopy::plan() const {
  const std::uint64_t row = layout_.axes[layout_.rank - 1].length * layout_.cell.length;
  const bool in_order = layout_.size != 0 && !memory_.on_device && reads_in_order(layout_);
  Plan plan{.name = growing_ ? "pad" : "unpad",
            .variant = std::to_string(std::bit_width(row)) + (in_order ? "/apart" : "/whole"),
            .tasks = task_count(layout_.size, layout_.task_size),
            .task_bytes = layout_.task_size * layout_.code.bytes,
            .bytes = target_.bytes().size,
            .repeatable = true};
  plan.uses.reserve(2);
  if (in_order) {
    plan.uses.push_back(read(memory_).rows([this](Range tasks) {
      const Range own = items_of(tasks, layout_.task_size, layout_.size);
      return items_of({source_offset(layout_, own.begin), source_offset(layout_, own.end)}, 1,
                      memory_.size);
    }));
  } else {
    plan.uses.push_back(read_all(memory_));
  }
  plan.uses.push_back(overwrite(target_).per_task(layout_.task_size));
  return plan;
}

void PaddedCopy::cpu(const Claim& claim) const {
  const std::uint64_t row = layout_.axes[layout_.rank - 1].padded * layout_.cell.length;
  const Range own = items_of(claim.tasks(), layout_.task_size, layout_.size);
  for (std::uint64_t at = own.begin; at < own.end;) {
    const std::uint64_t width = std::min(own.end - at, row - at % row);
    Stride rows{1, 0};
    if (width == row && layout_.rank > 1) {
      const CopyAxis& axis = layout_.axes[layout_.rank - 2];
      const PadRun along = axis.run_at(at / row % axis.padded, layout_.mode);
      const std::uint64_t fitting = row_block_bytes / (row * layout_.code.bytes);
      rows = {std::min({along.cells, (own.end - at) / row, std::max<std::uint64_t>(fitting, 1)}),
              along.step * axis.step};
      // With many cells apart in a row, it takes fewer calls to go a row at a time.
      const bool cells_apart = layout_.cell.length != 1 && !layout_.cells_join();
      if (cells_apart && rows.length < row / layout_.cell.length) rows.length = 1;
    }
    copy_block(layout_, claim.data<const std::byte>(0), claim.data<std::byte>(1), at, width, rows);
    at += rows.length * width;
  }
}

}  // namespace yoke::detail
