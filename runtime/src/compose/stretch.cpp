#include "compose/stretch.hpp"

#include <algorithm>

#include "transfer/operand.hpp"

namespace yoke::detail {
namespace {

std::uint64_t halo_of(const Access::Detail& access) {
  return std::min(access.halo, access.shape[0]);
}

/// Whether one field can stand for both accesses to an Array.
bool go_together(const Access::Detail& one, const Access::Detail& other) {
  return one.shape == other.shape && addresses(one.memory) == addresses(other.memory) &&
         one.whole() == other.whole();
}

}  // namespace

Stretch::Stretch(std::span<const std::shared_ptr<Loop>> loops, std::uint64_t most_reach,
                 std::uint64_t most_traffic) {
  for (const std::shared_ptr<Loop>& loop : loops) {
    if (traffic_ >= most_traffic || !has_fields_for(*loop) || !add(*loop, most_reach)) break;
  }
}

bool Stretch::has_fields_for(const Loop& loop) const {
  std::vector<const Access::Detail*> fields;
  for (const auto& [access] : loop.uses()) {
    const std::size_t place = find(access);
    if (place != fields_.size()) {
      if (!go_together(fields_[place].access, access)) return false;
      continue;
    }
    const auto twin = std::ranges::find(fields, access.memory.array,
                                        [](const auto* other) { return other->memory.array; });
    if (twin == fields.end()) {
      fields.push_back(&access);
    } else if (!go_together(**twin, access)) {
      return false;
    }
  }
  const bool periodic = periodic_ || !loop.wraps().empty();
  if (fields.empty() && periodic == periodic_) return true;
  for (const Field& field : fields_) fields.push_back(&field.access);
  // A slab has the same rows of each field, which suits no fields of very different lengths.
  std::uint64_t longest = 0, shortest = Tiling::no_limit, row_bytes = 0, bytes = 0;
  for (const Access::Detail* field : fields) {
    if (field->whole() || field->shape[0] == 0) continue;
    shortest = std::min(shortest, field->shape[0]);
    longest = std::max(longest, field->shape[0]);
    row_bytes += field->row_bytes();
    bytes += field->memory.size;
  }
  // The seam at the edge names each field twice.
  if (periodic) return 2 * fields.size() <= max_uses && shortest == longest;
  return fields.size() <= max_uses && (row_bytes == 0 || longest <= 4 * bytes / row_bytes);
}

bool Stretch::add(Loop& loop, std::uint64_t most_reach) {
  const std::span<const Access> uses = loop.uses();
  Step step{&loop, steps_.empty() ? 0 : steps_.back().lag, {}};
  std::uint64_t widest_halo = 0;
  for (const auto& [access] : uses) {
    widest_halo = std::max(widest_halo, halo_of(access));
    const std::size_t place = find(access);
    if (place == fields_.size()) continue;
    const Field& field = fields_[place];
    step.lag = std::max(step.lag,
                        access.writes() ? field.after_reads : field.after_writes + halo_of(access));
  }
  step.lag = std::max(step.lag, widest_halo);  // Or it would read outside its slab.
  if (step.lag + widest_halo > most_reach) return false;

  for (std::size_t use = 0; use < uses.size(); ++use) {
    const Access::Detail& access = uses[use].detail;
    const std::size_t place = find(access);
    if (place == fields_.size()) {
      fields_.push_back({{.memory = access.memory,
                          .shape = access.shape,
                          .element_bytes = access.element_bytes}});
    }
    step.fields.at(use) = static_cast<std::uint8_t>(place);
    Field& field = fields_[place];
    const Range own = with_halo(loop.indices(), access.halo, access.shape[0]);
    const bool takes_all = access.whole() || std::ranges::count(loop.wraps(), use) != 0;
    field.rows = hull(field.rows, takes_all ? Range{0, access.shape[0]} : own);
    field.after_reads = std::max(field.after_reads, step.lag + halo_of(access));
    if (access.whole()) field.access.reach = access.reach;
    if (!access.writes()) continue;
    field.access.mode = Access::Mode::update;
    field.after_writes = step.lag;
  }
  steps_.push_back(step);
  reach_ = std::max(reach_, step.lag + widest_halo);
  traffic_ += loop.bytes();
  periodic_ = periodic_ || !loop.wraps().empty();
  return true;
}

std::size_t Stretch::find(const Access::Detail& access) const {
  const auto is_same = [&](const Field& field) {
    return field.access.memory.array == access.memory.array;
  };
  return std::ranges::find_if(fields_, is_same) - fields_.begin();
}

std::optional<std::uint64_t> Stretch::second_halo() const {
  std::uint64_t widest = 0;
  for (const Step& step : steps_) {
    const std::optional<std::uint32_t> halo = step.loop->second_halo();
    if (!halo) return std::nullopt;
    widest = std::max<std::uint64_t>(widest, *halo);
  }
  return widest;
}

Range Stretch::rows() const {
  Range all;
  for (const Field& field : fields_) all = field.access.whole() ? all : hull(all, field.rows);
  return all;
}

std::uint64_t Stretch::row_bytes() const {
  std::uint64_t bytes = 0;
  for (const Field& field : fields_) bytes += field.access.whole() ? 0 : field.access.row_bytes();
  return std::max<std::uint64_t>(bytes, 1);
}

LoopsToTile Stretch::sizes() const {
  LoopsToTile all{.rows = rows().size(),
                  .row_bytes = row_bytes(),
                  .traffic = traffic_,
                  .reach = reach_,
                  .loops = steps_.size(),
                  .periodic = periodic_};
  for (const Field& field : fields_) {
    all.footprint += field.rows.size() * field.access.row_bytes();
    all.whole_bytes += field.access.whole() ? field.access.memory.size : 0;
  }
  for (const Step& step : steps_)
    all.most_loop_tasks = std::max(all.most_loop_tasks, step.loop->tasks());
  return all;
}

}  // namespace yoke::detail
