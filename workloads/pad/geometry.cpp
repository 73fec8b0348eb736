#include "pad/geometry.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string>

namespace yoke {
namespace {

[[noreturn]] void refuse_size() { throw InvalidArgument("the padded size overflows 64 bits"); }

std::uint64_t times(std::uint64_t size, std::uint64_t factor) {
  if (__builtin_mul_overflow(size, factor, &size)) refuse_size();
  return size;
}

bool is_plain(const PadAxis& axis) { return axis.before == 0 && axis.after == 0; }

}  // namespace

std::string_view name(PadMode mode) {
  constexpr std::array<std::string_view, all_pad_modes.size()> names{"constant", "edge", "reflect",
                                                                     "symmetric", "wrap"};
  return names.at(static_cast<std::size_t>(mode));
}

std::uint64_t PadAxis::padded() const {
  if (multiple == 0) throw InvalidArgument("an axis cannot be padded to a multiple of 0");
  std::uint64_t least = 0;
  if (__builtin_add_overflow(length, before, &least) ||
      __builtin_add_overflow(least, after, &least)) {
    refuse_size();
  }
  return times(task_count(least, multiple), multiple);
}

std::vector<PadAxis> detail::axes_of(const PadOptions& options) {
  std::vector<PadAxis> axes = options.axes;
  if (axes.empty()) {
    axes = {{options.rows}, {options.cols, 0, options.pad}};
  } else if (options.rows != 0 || options.cols != 0 || options.pad != 0) {
    throw InvalidArgument("give the axes, or else rows, cols and pad, but not both");
  }
  for (PadAxis& axis : axes) {
    axis = {axis.length, axis.before, axis.padded() - axis.length - axis.before};
  }
  return axes;
}

void detail::require_data_to_extend(const PadOptions& options) {
  if (options.mode == PadMode::constant) return;
  const std::vector<PadAxis> given = axes_of(options);
  for (std::size_t axis = 0; axis < given.size(); ++axis) {
    if (given[axis].length != 0 || given[axis].padded() == 0) continue;
    throw InvalidArgument("axis " + std::to_string(axis) + " is empty, so the mode " +
                          std::string(name(options.mode)) + " has nothing to extend it with");
  }
}

std::uint64_t detail::repeated_fill(const Scalar& fill, DType dtype) {
  std::array<unsigned char, 8> bytes{};
  for (std::size_t at = 0; at < bytes.size(); at += size_of(dtype)) {
    if (fill.store(dtype, &bytes.at(at))) continue;
    throw InvalidArgument("the fill " + fill.text() + " cannot be held by " +
                          std::string(name(dtype)));
  }
  return std::bit_cast<std::uint64_t>(bytes);
}

void detail::require_room(View array, std::uint64_t size, const char* label) {
  if (size <= array.size) return;
  throw InvalidArgument("the array needs " + std::to_string(size) + " elements, but the " + label +
                        " has " + std::to_string(array.size));
}

detail::PadGeometry::PadGeometry(const PadOptions& options) {
  const std::vector<PadAxis> given = axes_of(options);
  if (std::ranges::count(given, 0, &PadAxis::padded) != 0) {
    axes = {{}};
    packed_size = padded_size = 0;
    return;
  }
  for (const PadAxis& axis : given) {
    padded_size = times(padded_size, axis.padded());
    packed_size *= axis.length;
    if (!axes.empty() && is_plain(axes.back()) && is_plain(axis)) {
      axes.back().length *= axis.length;
    } else {
      axes.push_back(axis);
    }
  }
  if (axes.size() == 1 || !is_plain(axes.back())) return;
  cell = axes.back().length;
  axes.pop_back();
}

}  // namespace yoke
