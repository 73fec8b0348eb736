#include <cstring>

#include "pad/geometry.hpp"

namespace yoke::reference {
namespace {

/// The index of the data that belongs at a padded index; none where the fill does.
std::optional<std::uint64_t> data_index(const PadAxis& axis, std::uint64_t padded, PadMode mode) {
  const auto last = static_cast<std::int64_t>(axis.length) - 1;
  auto index = static_cast<std::int64_t>(padded - axis.before);
  if (index >= 0 && index <= last) return index;
  if (mode == PadMode::constant) return std::nullopt;
  if (last < 0) throw InvalidArgument("an empty axis can be padded only with a constant");
  if (mode == PadMode::edge || last == 0) return index < 0 ? 0 : last;
  if (mode == PadMode::wrap) return (index % (last + 1) + last + 1) % (last + 1);
  const std::int64_t repeat = mode == PadMode::symmetric ? 1 : 0;
  index = (index < 0 ? -index - repeat : index) % (2 * (last + repeat));
  return index <= last ? index : 2 * last + repeat - index;
}

/// Calls `visit(padded, packed)` with the offset of each padded element, and of its data if any.
template <class Visit>
void for_each_element(const PadOptions& options, PadMode mode, Visit visit) {
  const std::vector<PadAxis> axes = detail::axes_of(options);
  const std::uint64_t size = detail::PadGeometry(options).padded_size;
  const std::uint64_t width = axes.back().padded();
  for (std::uint64_t start = 0; start < size; start += width) {
    std::optional<std::uint64_t> row = 0;
    std::uint64_t rest = start / width;
    std::uint64_t stride = axes.back().length;
    for (auto axis = axes.rbegin() + 1; axis != axes.rend() && row; ++axis) {
      const auto index = data_index(*axis, rest % axis->padded(), mode);
      row = index ? std::optional(*row + *index * stride) : std::nullopt;
      rest /= axis->padded();
      stride *= axis->length;
    }
    for (std::uint64_t column = 0; column < width; ++column) {
      const auto index = data_index(axes.back(), column, mode);
      visit(start + column, row && index ? std::optional(*row + *index) : std::nullopt);
    }
  }
}

void check_arrays(View packed, View padded, const PadOptions& options) {
  if (packed.dtype != padded.dtype || packed.on_device || padded.on_device) {
    throw InvalidArgument("the reference needs two host arrays of one type");
  }
  const detail::PadGeometry geometry(options);
  if (packed.size < geometry.packed_size || padded.size < geometry.padded_size) {
    throw InvalidArgument("an array is too small for the matrix");
  }
}

}  // namespace

void pad(View unpadded, MutableView padded, const PadOptions& options) {
  check_arrays(unpadded, padded, options);
  dispatch(padded.dtype, [&]<class T>(T /*zero*/) {
    const std::span<const T> from = unpadded.as<T>();
    const std::span<T> to = padded.as<T>();
    const std::optional<T> fill = options.fill.to<T>();
    for_each_element(
        options, options.mode, [&](std::uint64_t at, std::optional<std::uint64_t> data) {
          if (!data && !fill) {
            throw InvalidArgument("the element type cannot hold the fill " + options.fill.text());
          }
          std::memcpy(&to[at], data ? &from[*data] : &fill.value(), sizeof(T));
        });
  });
}

void unpad(View padded, MutableView unpadded, const PadOptions& options) {
  check_arrays(unpadded, padded, options);
  dispatch(padded.dtype, [&]<class T>(T /*zero*/) {
    const std::span<const T> from = padded.as<T>();
    const std::span<T> to = unpadded.as<T>();
    for_each_element(options, PadMode::constant,
                     [&](std::uint64_t at, std::optional<std::uint64_t> data) {
                       if (data) std::memcpy(&to[*data], &from[at], sizeof(T));
                     });
  });
}

}  // namespace yoke::reference
