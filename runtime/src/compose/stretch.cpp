#include "compose/stretch.hpp"

#include <algorithm>

#include "transfer/operand.hpp"

namespace yoke::detail {
namespace {

bool is_written(const Access::Detail& access) { return access.mode != Access::Mode::read; }
bool is_read_whole(const Access::Detail& access) { return access.reach != Access::Reach::own_rows; }
std::uint64_t halo_of(const Access::Detail& access) {
  return std::min(access.halo, access.shape[0]);
}

/// Whether one field can stand for both accesses to an Array.
bool go_together(const Access::Detail& one, const Access::Detail& other) {
  const bool has_whole = is_read_whole(one) || is_read_whole(other);
  return one.shape == other.shape && addresses(one.memory) == addresses(other.memory) &&
         !(has_whole && (is_written(one) || is_written(other)));
}

}  // namespace

Stretch::Stretch(std::span<const std::shared_ptr<Loop>> loops, std::uint64_t most_reach,
                 std::uint64_t most_traffic) {
  for (const std::shared_ptr<Loop>& loop : loops) {
    if (traffic_ >= most_traffic || !has_fields_for(loop->uses()) || !add(*loop, most_reach)) break;
  }
}

bool Stretch::has_fields_for(std::span<const Access> uses) const {
  std::vector<const Access::Detail*> fields;
  for (const auto& [access] : uses) {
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
  if (fields.empty()) return true;
  for (const Field& field : fields_) fields.push_back(&field.access);
  // A slab has the same rows of each field, which suits no fields of very different lengths.
  std::uint64_t longest = 0, row_bytes = 0, bytes = 0;
  for (const Access::Detail* field : fields) {
    if (is_read_whole(*field) || field->shape[0] == 0) continue;
    longest = std::max(longest, field->shape[0]);
    row_bytes += field->memory.size / field->shape[0];
    bytes += field->memory.size;
  }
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
    step.lag = std::max(
        step.lag, is_written(access) ? field.after_reads : field.after_writes + halo_of(access));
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
    field.rows = hull(field.rows, is_read_whole(access) ? Range{0, access.shape[0]} : own);
    field.after_reads = std::max(field.after_reads, step.lag + halo_of(access));
    if (is_read_whole(access)) field.access.reach = access.reach;
    if (!is_written(access)) continue;
    field.access.mode = Access::Mode::update;
    field.after_writes = step.lag;
  }
  steps_.push_back(step);
  reach_ = std::max(reach_, step.lag + widest_halo);
  traffic_ += loop.bytes();
  return true;
}

std::size_t Stretch::find(const Access::Detail& access) const {
  const auto is_same = [&](const Field& field) {
    return field.access.memory.array == access.memory.array;
  };
  return std::ranges::find_if(fields_, is_same) - fields_.begin();
}

Range Stretch::rows() const {
  Range all;
  for (const Step& step : steps_) all = hull(all, step.loop->indices());
  for (const Field& field : fields_) all = field.whole() ? all : hull(all, field.rows);
  return all;
}

std::uint64_t Stretch::row_bytes() const {
  std::uint64_t bytes = 0;
  for (const Field& field : fields_) bytes += field.whole() ? 0 : field.row_bytes();
  return std::max<std::uint64_t>(bytes, 1);
}

std::uint64_t Stretch::footprint() const {
  std::uint64_t bytes = 0;
  for (const Field& field : fields_) bytes += field.rows.size() * field.row_bytes();
  return bytes;
}

std::uint64_t Stretch::whole_bytes() const {
  std::uint64_t bytes = 0;
  for (const Field& field : fields_) bytes += field.whole() ? field.access.memory.size : 0;
  return bytes;
}

}  // namespace yoke::detail
