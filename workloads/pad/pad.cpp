#include "yoke/pad.hpp"

#include <bit>
#include <exception>
#include <string>
#include <utility>

#include "pad/border.hpp"
#include "pad/geometry.hpp"
#include "pad/padded_copy.hpp"
#include "yoke/pipeline.hpp"

namespace yoke {
namespace {

// A block keeps its tile in shared memory, and this much fits on every GPU. Smaller tiles would
// mean more flags to pass across the link.
constexpr std::uint64_t default_tile_bytes = 60 << 10;

std::vector<detail::OuterAxis> outer_axes(std::span<const PadAxis> axes) {
  if (axes.size() == 1 && axes.front().padded() == axes.front().length) return {};
  std::vector<detail::OuterAxis> outer(axes.size());
  std::uint64_t packed_step = 1;
  std::uint64_t padded_step = 1;
  for (std::size_t index = axes.size(); index-- != 0;) {
    outer[index] = {axes[index].length, axes[index].before, packed_step, padded_step};
    packed_step *= axes[index].length;
    padded_step *= axes[index].padded();
  }
  return outer;
}

std::shared_ptr<const detail::PadCore> make_core(MutableView buffer, const PadOptions& options,
                                                 bool growing) {
  if (growing && options.mode != PadMode::constant) {
    throw InvalidArgument("a Padding in place fills with a constant; pad() has the other modes");
  }
  const detail::PadGeometry geometry(options);
  const std::uint64_t packed = geometry.packed_size;
  const std::uint64_t padded = geometry.padded_size;
  detail::require_room(buffer, padded, "buffer");
  auto core = std::make_shared<detail::PadCore>();
  core->buffer = buffer;
  core->buffer.size = padded;
  core->outer = outer_axes(std::span(geometry.axes).first(geometry.axes.size() - 1));

  const std::uint64_t size = size_of(buffer.dtype);
  const std::uint64_t tile =
      std::min(options.task_size != 0 ? options.task_size : default_tile_bytes / size,
               std::max<std::uint64_t>(padded, 1));
  const PadAxis& row = geometry.axes.back();
  const std::uint64_t cell = geometry.cell * size;
  core->layout = {.outer = core->outer.data(),
                  .outer_count = static_cast<unsigned>(core->outer.size()),
                  .packed_bytes = packed * size,
                  .padded_bytes = padded * size,
                  .packed_row = row.length * cell,
                  .padded_row = row.padded() * cell,
                  .lead = row.before * cell,
                  .tile = tile * size,
                  .tasks = packed == padded ? 0 : task_count(padded, tile),
                  .fill = growing ? detail::repeated_fill(options.fill, buffer.dtype) : 0,
                  .growing = growing};
  return core;
}

PadOptions without_mode(PadOptions options) {
  if (std::exchange(options.mode, PadMode::constant) != PadMode::constant) options.fill = {};
  return options;
}

WorkloadRef move_then_fill(const Padding& padding, MutableView target, const PadOptions& options) {
  const auto border = std::make_shared<const detail::Border>(target, options);
  const auto both = [=](const Batch& batch) {
    batch.run(padding);
    try {
      batch.run(*border);
    } catch (const std::exception& error) {
      if (!padding.plan().in_place) throw;
      std::throw_with_nested(BufferUndefined(
          std::string(error.what()) + "; the data has moved, but its border is not complete"));
    }
  };
  return pipeline(1, 1, {{both}}, "pad");
}

}  // namespace

Padding::Padding(MutableView buffer, const PadOptions& options, PadDirection direction)
    : core_(make_core(buffer, options, direction == PadDirection::pad)) {}

Padding::Padding(const Strided& source, MutableView target, const PadOptions& options,
                 PadDirection direction)
    : copy_(std::make_shared<detail::PaddedCopy>(source, target, options, direction)) {}

Plan Padding::plan() const {
  if (copy_) return copy_->plan();
  const detail::RowLayout& layout = core_->layout;
  return {.name = layout.growing ? "pad" : "unpad",
          // Short rows are much slower on the CPU than long ones.
          .variant = std::to_string(std::bit_width(layout.packed_row)),
          .tasks = layout.tasks,
          .task_bytes = layout.tile,
          .bytes = layout.tasks != 0 ? layout.padded_bytes : 0,
          .shared = {core_->buffer.bytes()},
          .in_place = true,
          .useful_workers = layout.tile == default_tile_bytes && layout.tasks <= 2 ? 1U : 0U};
}

Report pad(Runtime& runtime, MutableView buffer, const PadOptions& options, const RunOptions& run) {
  if (options.mode != PadMode::constant) {
    return runtime.run(detail::pad_with_border(buffer, options), run);
  }
  const Padding padding(buffer, options);
  return runtime.run(padding, run);
}

WorkloadRef detail::pad_with_border(MutableView buffer, const PadOptions& options) {
  return move_then_fill(Padding(buffer, without_mode(options)), buffer, options);
}

Report unpad(Runtime& runtime, MutableView buffer, const PadOptions& options,
             const RunOptions& run) {
  const Padding padding(buffer, options, PadDirection::unpad);
  return runtime.run(padding, run);
}

Report pad_into(Runtime& runtime, const Strided& source, MutableView target,
                const PadOptions& options, const RunOptions& run) {
  // A stream is read once and in order, so its border is made from the target.
  if (run.read_input && options.mode != PadMode::constant) {
    return runtime.run(
        move_then_fill(Padding(source, target, without_mode(options)), target, options), run);
  }
  const Padding padding(source, target, options);
  return runtime.run(padding, run);
}

Report unpad_into(Runtime& runtime, const Strided& source, MutableView target,
                  const PadOptions& options, const RunOptions& run) {
  const Padding padding(source, target, options, PadDirection::unpad);
  return runtime.run(padding, run);
}

}  // namespace yoke
