#include "yoke/strided.hpp"

#include <algorithm>
#include <string>

#include "strided/element_map.hpp"

namespace yoke {
namespace {

detail::ElementCode code_of(const Arrangement& arrangement, DType dtype) {
  return {arrangement.encoding, arrangement.swapped, static_cast<unsigned>(size_of(dtype))};
}

std::uint64_t count_elements(const std::vector<Stride>& axes) {
  if (std::ranges::count(axes, 0, &Stride::length) != 0) return 0;
  std::uint64_t count = 1;
  for (const Stride& axis : axes) {
    if (__builtin_mul_overflow(count, axis.length, &count) || count >> 60 != 0) {
      throw InvalidArgument("a strided array can have at most 2^60 elements");
    }
  }
  return count;
}

void require_inside(const Arrangement& arrangement, std::uint64_t element, std::uint64_t size) {
  __extension__ using Wide = __int128;
  Wide lowest = arrangement.offset;
  Wide highest = lowest;
  for (const auto& [length, step] : arrangement.axes) {
    (step < 0 ? lowest : highest) += Wide{step} * (length - 1);
  }
  if (lowest >= 0 && highest + element <= size) return;
  throw InvalidArgument("the strides reach outside the " + std::to_string(size) +
                        " bytes of their array");
}

void join_axes(std::vector<Stride>& axes) {
  std::size_t kept = 0;
  for (const Stride axis : axes) {
    if (axis.length == 1) continue;
    if (kept != 0 && axes[kept - 1].step == axis.step * static_cast<std::int64_t>(axis.length)) {
      axes[kept - 1] = {axes[kept - 1].length * axis.length, axis.step};
    } else {
      axes[kept++] = axis;
    }
  }
  axes.resize(kept);
  if (kept <= max_strided_axes) return;
  throw InvalidArgument("a strided array can have at most " + std::to_string(max_strided_axes) +
                        " axes that are longer than 1");
}

}  // namespace

Strided::Strided(Bytes memory, DType type, Arrangement arrangement)
    : View(nullptr, count_elements(arrangement.axes), type, memory.on_device) {
  if (size_of(type) == 1) arrangement.swapped = false;
  const detail::ElementCode code = code_of(arrangement, type);
  if (code.is_half() ? type != DType::f32 : code.encoding == Encoding::truth && type != DType::u8) {
    throw InvalidArgument("f16 and bf16 are read as f32, and truths as u8");
  }
  if (size == 0) {
    data = memory.data;
    array = memory.array;
    return;
  }
  if (memory.data == nullptr) throw InvalidArgument("a strided array cannot be streamed");
  const std::int64_t element = code.stored_bytes();
  require_inside(arrangement, element, memory.size);
  join_axes(arrangement.axes);
  if (arrangement.axes.empty()) arrangement.axes = {{1, element}};
  const std::byte* const first = static_cast<const std::byte*>(memory.data) + arrangement.offset;
  if (code.is_plain() && arrangement.axes.size() == 1 && arrangement.axes.front().step == element &&
      reinterpret_cast<std::uintptr_t>(first) % element == 0) {
    data = first;
    array = memory.array;
  } else {
    memory_ = memory;
    arrangement_ = std::move(arrangement);
  }
}

Arrangement Strided::arrangement() const {
  if (!is_packed()) return arrangement_;
  return {.axes = {{size, static_cast<std::int64_t>(size_of(dtype))}}};
}

namespace detail {

ElementMap::ElementMap(const Strided& elements) : ElementMap{} {
  const Arrangement arrangement = elements.arrangement();
  code = code_of(arrangement, elements.dtype);
  rank = static_cast<unsigned>(arrangement.axes.size());
  offset = static_cast<std::int64_t>(arrangement.offset);
  std::ranges::copy(arrangement.axes, std::begin(axes));
  is_short = elements.on_device && (rank == 2 || rank == 3) && elements.size < Divisor::limit;
  for (unsigned axis = 1; is_short && axis < rank; ++axis)
    divisors[axis - 1] = Divisor(axes[axis].length);
}

std::optional<std::int64_t> ElementMap::plain_step(const std::byte* memory, std::uint64_t distance,
                                                   std::uint64_t period) const {
  std::uint64_t bits = reinterpret_cast<std::uintptr_t>(memory) + offset;
  for (unsigned axis = 0; axis < rank; ++axis) bits |= axes[axis].step;
  if (!code.is_plain() || bits % code.bytes != 0 || period == 0) return std::nullopt;
  std::uint64_t inside = 1;
  for (unsigned axis = rank; axis-- != 0 && distance % inside == 0; inside *= axes[axis].length) {
    if (inside * axes[axis].length % period == 0)
      return axes[axis].step * static_cast<std::int64_t>(distance / inside);
  }
  return std::nullopt;
}

void ElementMap::read(const std::byte* memory, Range elements, std::byte* to) const {
  const Stride row = axes[rank - 1];
  const Stride rows = rank > 1 ? axes[rank - 2] : Stride{1, 0};
  for (std::uint64_t at = elements.begin; at < elements.end;) {
    const std::uint64_t left = elements.end - at;
    const std::uint64_t columns = std::min(left, row.length - at % row.length);
    const std::uint64_t count =
        columns < row.length
            ? 1
            : std::min(left / row.length, rows.length - at / row.length % rows.length);
    decode_rows(code, memory + offset_of(at), {count, rows.step}, {columns, row.step}, to,
                columns * code.bytes);
    at += count * columns;
    to += count * columns * code.bytes;
  }
}

}  // namespace detail
}  // namespace yoke
