#include "yoke/compact.hpp"

#include <cstring>
#include <optional>
#include <string>

#include "compact/core.hpp"
#include "compact/filter.hpp"
#include "strided/element_map.hpp"
#include "strided/whole.hpp"
#include "task_size.hpp"
#include "view_checks.hpp"

namespace yoke {
namespace {

// What a claim keeps should still be in the L2 cache when it is written back. A larger claim looks
// back less often, but holds up the tiles behind it for longer.
constexpr std::uint64_t compact_claim_bytes = std::uint64_t{256} * 1024;

std::uint64_t compact_tile_size(View buffer, std::uint64_t task_size) {
  const DType dtype = buffer.dtype;
  const std::uint64_t most = detail::max_compact_tile_bytes / size_of(dtype);
  if (task_size > most) {
    throw InvalidArgument("the task size is " + std::to_string(task_size) +
                          ", but a compaction task holds at most " + std::to_string(most) +
                          " elements of " + std::string(name(dtype)));
  }
  if (task_size != 0) return task_size;
  return buffer.on_device ? detail::spread_task_size(8 * buffer.size, true, 2048, most) : most;
}

/// How many elements the tiles before the claim keep; or nothing, if the run is aborted.
std::optional<std::uint64_t> kept_before(const Claim& claim) {
  std::uint64_t sum = 0;
  for (std::uint64_t tile = claim.tasks().begin; tile-- > 0;) {
    const Range earlier{tile, tile + 1};
    if (!claim.ready(earlier) && !claim.wait(earlier)) return std::nullopt;
    const auto kept = detail::Kept::from(claim.value(tile));
    sum += kept.elements;
    if (kept.is_total) break;
  }
  return sum;
}

/// Saves what the claim's tiles keep, publishes each one's count, and returns their sum.
std::uint64_t save_kept(const detail::CompactionCore& core, const Claim& claim, std::byte* saved) {
  const auto* const data = core.source ? claim.data<const std::byte>(0)
                                       : static_cast<const std::byte*>(core.buffer.data);
  const std::size_t width = size_of(core.buffer.dtype);
  std::optional<detail::ElementMap> map;
  if (core.source && !core.source->is_packed()) map.emplace(*core.source);
  std::uint64_t sum = 0;
  for (std::uint64_t tile = claim.tasks().begin; tile < claim.tasks().end; ++tile) {
    const Range source = items_of({tile, tile + 1}, core.tile_size, core.buffer.size);
    std::byte* const to = saved + sum * width;
    if (map) map->read(data, source, to);
    const std::uint64_t count = detail::copy_kept(
        core.buffer.dtype, core.rule, map ? to : data + source.begin * width, source.size(), to);
    claim.publish(tile, detail::Kept{count, false}.value());
    sum += count;
  }
  return sum;
}

}  // namespace

Compaction::Compaction(MutableView buffer, const CompactOptions& options)
    : core_(std::make_shared<detail::CompactionCore>(
          detail::CompactionCore{.buffer = buffer,
                                 .rule = detail::drop_rule(buffer.dtype, options.drop),
                                 .tile_size = compact_tile_size(buffer, options.task_size)})) {
  detail::require_aligned(buffer, "the buffer");
}

Compaction::Compaction(const Strided& source, MutableView target, const CompactOptions& options)
    : Compaction(target, options) {
  detail::require_aligned(source, "the source");
  if (source.dtype != target.dtype || source.size != target.size ||
      detail::overlap(source.memory(), target.bytes())) {
    throw InvalidArgument("the source and the target must have one type and size, and lie apart");
  }
  core_->source = source;
}

void Compaction::ignore_bits(std::uint64_t bits) {
  core_->rule.mask &= ~bits;
  core_->rule.lowest &= ~bits;
}

std::uint64_t Compaction::kept() const { return core_->kept; }

Plan Compaction::plan() const {
  const std::uint64_t tile_bytes = core_->tile_size * size_of(core_->buffer.dtype);
  Plan plan{.name = "compact",
            .variant = std::string(name(core_->buffer.dtype)),
            .tasks = task_count(core_->buffer.size, core_->tile_size),
            .task_bytes = tile_bytes,
            .shared = {core_->buffer.bytes()},
            .in_place = true,
            .max_claim = compact_claim_bytes / tile_bytes};
  if (const std::optional<Strided>& source = core_->source) {
    if (!source->is_packed()) plan.variant += " strided";
    plan.uses = {source->is_packed() ? read(View(*source)).per_task(core_->tile_size)
                                     : read_all(detail::memory_of(*source))};
  }
  return plan;
}

void Compaction::cpu(const Claim& claim, State& state) {
  const MutableView buffer = core_->buffer;
  const std::size_t width = size_of(buffer.dtype);
  const Range source = items_of(claim.tasks(), core_->tile_size, buffer.size);
  if (state.saved.size() < source.size() * width) state.saved.resize(source.size() * width);

  const std::uint64_t count = save_kept(*core_, claim, state.saved.data());
  const std::optional<std::uint64_t> offset = kept_before(claim);
  if (!offset) return;
  const std::uint64_t total = *offset + count;
  claim.publish(claim.tasks().end - 1, detail::Kept{total, true}.value());

  // Until something is dropped, every element is in its place already.
  if (core_->source || total != source.end) {
    std::memcpy(static_cast<std::byte*>(buffer.data) + *offset * width, state.saved.data(),
                count * width);
  }
  if (source.end == buffer.size) core_->kept = total;
}

CompactRun compact(Runtime& runtime, MutableView buffer, const CompactOptions& options,
                   const RunOptions& run) {
  Compaction workload(buffer, options);
  Report report = runtime.run(workload, run);
  return {workload.kept(), std::move(report)};
}

CompactRun compact_into(Runtime& runtime, const Strided& source, MutableView target,
                        const CompactOptions& options, const RunOptions& run) {
  return detail::compact_ignoring(runtime, source, target, options, 0, run);
}

CompactRun detail::compact_ignoring(Runtime& runtime, const Strided& source, MutableView target,
                                    const CompactOptions& options, std::uint64_t bits,
                                    const RunOptions& run) {
  Compaction workload(source, target, options);
  workload.ignore_bits(bits);
  Report report = runtime.run(workload, run);
  return {workload.kept(), std::move(report)};
}

}  // namespace yoke
