#include "yoke/pad.hpp"

#include <array>
#include <bit>
#include <exception>
#include <optional>
#include <string>
#include <utility>

#include "pad/border.hpp"
#include "pad/geometry.hpp"
#include "view_checks.hpp"
#include "yoke/pipeline.hpp"

namespace yoke {
namespace {

// A block keeps its tile in shared memory, and this much fits on every GPU. Smaller tiles would
// mean more flags to pass across the link.
constexpr std::uint64_t default_tile_bytes = 60 << 10;

template <class Void>
BasicView<Void> start_of(BasicView<Void> view, std::uint64_t size, const char* label) {
  if (size > view.size) {
    throw InvalidArgument("the array needs " + std::to_string(size) + " elements, but the " +
                          label + " has " + std::to_string(view.size));
  }
  view.size = size;
  return view;
}

std::uint64_t repeated_fill(const Scalar& fill, DType dtype) {
  std::array<unsigned char, 8> bytes{};
  for (std::size_t at = 0; at < bytes.size(); at += size_of(dtype)) {
    if (fill.store(dtype, &bytes.at(at))) continue;
    throw InvalidArgument("the fill " + fill.text() + " cannot be held by " +
                          std::string(name(dtype)));
  }
  return std::bit_cast<std::uint64_t>(bytes);
}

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

/// With no `source`, it is in place.
std::shared_ptr<const detail::PadCore> make_core(const std::optional<View>& source,
                                                 MutableView target, const PadOptions& options,
                                                 bool growing) {
  if (growing && options.mode != PadMode::constant) {
    throw InvalidArgument("a Padding fills with a constant; pad() has the other modes");
  }
  const detail::PadGeometry geometry(options);
  const std::uint64_t packed = geometry.packed_size;
  const std::uint64_t padded = geometry.padded_size;
  auto core = std::make_shared<detail::PadCore>();
  if (source) {
    core->source = start_of(*source, growing ? packed : padded, "source");
    core->target = start_of(target, growing ? padded : packed, "target");
    if (source->dtype != target.dtype ||
        detail::overlap(core->source.bytes(), core->target.bytes())) {
      throw InvalidArgument("the source and the target must have one type, and lie apart");
    }
  } else {
    core->source = core->target = start_of(target, padded, "buffer");
  }
  core->outer = outer_axes(std::span(geometry.axes).first(geometry.axes.size() - 1));

  const std::uint64_t size = size_of(target.dtype);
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
                  .tasks = packed == padded && !source ? 0 : task_count(padded, tile),
                  .fill = growing ? repeated_fill(options.fill, target.dtype) : 0,
                  .growing = growing,
                  .in_place = !source};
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

Report run_padding(Runtime& runtime, const Padding& padding, MutableView target,
                   const PadOptions& options, const RunOptions& run) {
  if (options.mode == PadMode::constant) return runtime.run(padding, run);
  return runtime.run(move_then_fill(padding, target, options), run);
}

}  // namespace

Padding::Padding(MutableView buffer, const PadOptions& options, PadDirection direction)
    : core_(make_core({}, buffer, options, direction == PadDirection::pad)) {}

Padding::Padding(View source, MutableView target, const PadOptions& options, PadDirection direction)
    : core_(make_core(source, target, options, direction == PadDirection::pad)) {}

Plan Padding::plan() const {
  const detail::RowLayout& layout = core_->layout;
  Plan plan{.name = layout.growing ? "pad" : "unpad",
            // Short rows are much slower on the CPU than long ones.
            .variant = std::to_string(std::bit_width(layout.packed_row)),
            .tasks = layout.tasks,
            .task_bytes = layout.tile,
            .bytes = layout.tasks != 0 ? layout.padded_bytes : 0,
            .in_place = layout.in_place,
            .repeatable = !layout.in_place};
  if (layout.in_place) {
    plan.shared = {core_->target.bytes()};
    return plan;
  }
  const auto elements = [size = size_of(core_->target.dtype)](Range bytes) {
    return Range{bytes.begin / size, bytes.end / size};
  };
  plan.variant += "/apart";
  plan.uses = {
      read(core_->source).rows([=](Range tasks) { return elements(layout.source(tasks)); }),
      overwrite(core_->target).rows([=](Range tasks) { return elements(layout.target(tasks)); })};
  return plan;
}

Report pad(Runtime& runtime, MutableView buffer, const PadOptions& options, const RunOptions& run) {
  return run_padding(runtime, Padding(buffer, without_mode(options)), buffer, options, run);
}

WorkloadRef detail::pad_with_border(MutableView buffer, const PadOptions& options) {
  return move_then_fill(Padding(buffer, without_mode(options)), buffer, options);
}

Report unpad(Runtime& runtime, MutableView buffer, const PadOptions& options,
             const RunOptions& run) {
  const Padding padding(buffer, options, PadDirection::unpad);
  return runtime.run(padding, run);
}

Report pad_into(Runtime& runtime, View source, MutableView target, const PadOptions& options,
                const RunOptions& run) {
  return run_padding(runtime, Padding(source, target, without_mode(options)), target, options, run);
}

Report unpad_into(Runtime& runtime, View source, MutableView target, const PadOptions& options,
                  const RunOptions& run) {
  const Padding padding(source, target, options, PadDirection::unpad);
  return runtime.run(padding, run);
}

}  // namespace yoke
