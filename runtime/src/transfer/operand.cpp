#include "transfer/operand.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "base/range_set.hpp"
#include "transfer/array_state.hpp"

namespace yoke::detail {
namespace {

// A copy of narrower lines is slower than bringing the rows over and copying them back whole. CUDA
// has no larger pitch.
constexpr std::uint64_t narrowest_line_bytes = 256;
constexpr std::uint64_t largest_pitch = (std::uint64_t{1} << 31) - 1;

void check_declaration(const Operand& operand, std::size_t index, std::uint64_t tasks) {
  const Access::Detail& use = operand.use();
  const auto refuse = [&](const std::string& fault) {
    throw InvalidArgument(fmt::format("array {} of the job's uses {}", index, fault));
  };
  std::uint64_t bytes = use.element_bytes;
  bool overflows = false;
  for (unsigned axis = 0; axis < 3; ++axis) {
    overflows |= __builtin_mul_overflow(bytes, use.shape[axis], &bytes);
  }
  if (overflows || bytes != use.memory.size) {
    refuse(fmt::format("has {} elements, which is not what its shape says",
                       use.memory.size / use.element_bytes));
  }
  if (use.task_indices == 0) refuse("has no rows in a task");
  if (operand.writes() && use.halo != 0) refuse("is written, so it cannot have a halo");
  if (operand.whole() && (use.halo != 0 || use.row_map)) {
    refuse("is read whole, so it takes no halo and no map of rows");
  }
  if (operand.whole() || tasks == 0) return;
  if (!use.row_map && tasks > task_count(use.shape[0], use.task_indices)) {
    refuse(fmt::format("has {} rows, which is too few for {} tasks of {}", use.shape[0], tasks,
                       use.task_indices));
  }
  std::uint64_t taken = operand.bytes_of({0, tasks}).begin;
  if (!operand.writes() || !use.row_map) return;
  // Rows are copied back whole, so two sides must never write parts of one.
  for (std::uint64_t task = 0; task < tasks; ++task) {
    const Range own = operand.bytes_of({task, task + 1});
    if (own.empty()) continue;
    if (own.begin < std::exchange(taken, own.end)) {
      refuse(fmt::format("is written, but its map gives task {} a row that an earlier task has",
                         task));
    }
  }
}

/// Whether each task has the same rows of both, and no others.
bool in_step(const Operand& one, const Operand& other) {
  const auto plain = [](const Operand& operand) {
    return operand.role() == Operand::Role::declared && !operand.whole() &&
           operand.use().halo == 0 && !operand.use().row_map;
  };
  return plain(one) && plain(other) && addresses(one.memory()) == addresses(other.memory()) &&
         one.array() == other.array() && one.bytes_of({0, 1}) == other.bytes_of({0, 1});
}

void check_overlaps(std::vector<Operand>& operands, std::size_t index) {
  Operand& writer = operands[index];
  for (Operand& other : operands) {
    if (&other == &writer ||
        intersect(addresses(writer.memory()), addresses(other.memory())).empty()) {
      continue;
    }
    if (other.writes() || !in_step(writer, other)) {
      throw InvalidArgument(fmt::format(
          "array {} of the job's uses is written, but it is also {}; write to a second array",
          index,
          other.writes()                    ? "named again as written or shared"
          : other.array() != writer.array() ? "named apart from its Array"
          : other.use().halo != 0           ? "read with a halo"
                                            : "read outside a task's own rows"));
    }
    writer.mark_aliased();
    other.same_as = index;
  }
}

}  // namespace

Range with_halo(Range rows, std::uint64_t halo, std::uint64_t count) {
  rows = {std::min(rows.begin, count), std::min(rows.end, count)};
  return {rows.begin - std::min(halo, rows.begin), rows.end + std::min(halo, count - rows.end)};
}

Operand::Operand(Role role, Access::Detail use)
    : role_(role),
      use_(std::move(use)),
      base_(displace(array() != nullptr ? array()->data() : memory().data, 0)),
      offset_(addresses(memory()).begin - reinterpret_cast<std::uintptr_t>(base_)),
      row_bytes_(use_.shape[1] * use_.shape[2] * use_.element_bytes) {}

char* Operand::origin(char* placed) const { return displace(placed, offset_); }

bool Operand::whole() const { return role_ == Role::shared || use_.mode == Access::Mode::read_all; }

bool Operand::writes() const {
  return use_.mode == Access::Mode::write || use_.mode == Access::Mode::update;
}

bool Operand::needs_old_rows() const {
  return use_.mode != Access::Mode::write || written(1).size() != use_.shape[1] ||
         written(2).size() != use_.shape[2];
}

bool Operand::is_output_only() const {
  if (use_.mode != Access::Mode::write) return false;
  return !needs_old_rows() ||
         (written_box().width >= narrowest_line_bytes && row_bytes_ <= largest_pitch);
}

Range Operand::bytes_of(Range tasks, std::uint64_t halo) const {
  if (whole()) return {offset_, offset_ + memory().size};
  const Range part = items_of(tasks, use_.task_indices, use_.indices.size());
  if (part.empty()) return {};
  const std::uint64_t count = use_.shape[0];
  Range rows{use_.indices.begin + part.begin, use_.indices.begin + part.end};
  if (use_.row_map) {
    const Range indices = std::exchange(rows, use_.row_map(rows));
    if (rows.begin > rows.end || rows.end > count) {
      throw InvalidArgument(fmt::format(
          "a map gives rows {} to {} for the indices {} to {}, but its array has {} rows",
          rows.begin, rows.end, indices.begin, indices.end, count));
    }
  }
  const Range bytes = items_of(with_halo(rows, halo, count), row_bytes_, memory().size);
  return {offset_ + bytes.begin, offset_ + bytes.end};
}

Copy Operand::copy_back(Range bytes, char* placed) const {
  if (!is_output_only() || !needs_old_rows()) {
    return {base_ + bytes.begin, displace(placed, bytes.begin), bytes.size()};
  }
  Copy box = written_box();
  const std::uint64_t first =
      bytes.begin + (written(1).begin * use_.shape[2] + written(2).begin) * use_.element_bytes;
  box.to = base_ + first;
  box.from = displace(placed, first);
  (box.plane_pitch != 0 ? box.planes : box.lines) = bytes.size() / row_bytes_;
  return box;
}

Range Operand::written(unsigned axis) const {
  return use_.written.at(axis - 1).value_or(Range{0, use_.shape[axis]});
}

/// That of one row, with no addresses.
Copy Operand::written_box() const {
  const std::uint64_t line_bytes = use_.shape[2] * use_.element_bytes;
  if (written(2).size() == use_.shape[2]) {
    return {nullptr, nullptr, written(1).size() * line_bytes, 1, row_bytes_};
  }
  return {nullptr, nullptr,   written(2).size() * use_.element_bytes, written(1).size(), line_bytes,
          1,       row_bytes_};
}

PinUse use_of(const Bytes& bytes, std::span<const Operand> operands) {
  const Range range = addresses(bytes);
  const auto writes_there = [&](const Operand& operand) {
    const Range its = addresses(operand.memory());
    return operand.writes() && its.begin < range.end && range.begin < its.end;
  };
  return std::ranges::any_of(operands, writes_there) ? PinUse::write : PinUse::read;
}

std::vector<Operand> operands_of(const Plan& plan) {
  if (plan.uses.size() > max_uses) {
    throw InvalidArgument(fmt::format("a job may declare {} arrays, and this one has {}", max_uses,
                                      plan.uses.size()));
  }
  std::vector<Operand> operands;
  for (const Access& access : plan.uses) {
    operands.emplace_back(Operand::Role::declared, access.detail);
    check_declaration(operands.back(), operands.size() - 1, plan.tasks);
  }
  if (plan.input.size != 0) {
    operands.emplace_back(Operand::Role::input,
                          Access::Detail{.memory = plan.input,
                                         .shape = task_count(plan.input.size, plan.task_bytes),
                                         .element_bytes = plan.task_bytes});
  }
  for (const Bytes& bytes : plan.shared) {
    operands.emplace_back(Operand::Role::shared,
                          Access::Detail{.mode = Access::Mode::update, .memory = bytes});
  }
  for (std::size_t index = 0; index < plan.uses.size(); ++index) {
    if (operands[index].writes()) check_overlaps(operands, index);
  }
  return operands;
}

}  // namespace yoke::detail
