#include "transfer/operand.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "transfer/array_state.hpp"

namespace yoke::detail {
namespace {

void check_declaration(const Operand& operand, std::uint64_t tasks) {
  const Access::Detail& use = operand.use();
  const auto refuse = [&](const std::string& fault) {
    throw InvalidArgument(fmt::format("array {} of the job's uses {}", operand.index(), fault));
  };
  if (use.totals) refuse("is from sum_into or combine_into, which a Plan does not take");
  std::uint64_t bytes = use.element_bytes;
  bool overflows = false;
  for (unsigned axis = 0; axis < max_axes; ++axis) {
    overflows |= __builtin_mul_overflow(bytes, use.shape[axis], &bytes);
  }
  if (overflows || bytes != use.memory.size) {
    refuse(fmt::format("has {} elements, which is not what its shape says",
                       use.memory.size / use.element_bytes));
  }
  if (use.task_indices == 0) refuse("has no rows in a task");
  if (use.periodic) refuse("is periodic, which only a loop's read with a halo can be");
  if (operand.writes() && (use.halo != 0 || use.unwritten)) {
    refuse(
        "is written, so it cannot have a halo or be unwritten; name it again as "
        "read(...).halo(...).unwritten()");
  }
  if (operand.whole() && (use.halo != 0 || use.row_map)) {
    refuse("is read whole, so it takes no halo and no map of rows");
  }
  if (operand.whole() || tasks == 0) return;
  if (!use.row_map && tasks / use.index_tasks > task_count(use.shape[0], use.task_indices)) {
    refuse(fmt::format("has {} rows, which is too few for {} tasks of {}", use.shape[0], tasks,
                       use.task_indices));
  }
  std::uint64_t taken = operand.bytes_of({0, tasks}).begin;
  if (!operand.writes() || !use.row_map) return;
  // Rows are copied back whole, so two sides must never write parts of one.
  for (std::uint64_t task = 0; task < tasks; task += use.index_tasks) {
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
    const Access::Detail& use = operand.use();
    return !operand.whole() && !use.single_pass && use.halo == 0 && !use.row_map;
  };
  return plain(one) && plain(other) && addresses(one.memory()) == addresses(other.memory()) &&
         one.array() == other.array() && one.bytes_of({0, 1}) == other.bytes_of({0, 1});
}

void check_overlaps(std::vector<Operand>& operands, std::size_t index) {
  Operand& writer = operands[index];
  for (Operand& other : operands) {
    if (&other == &writer || other.use().wrapped || !overlap(writer.memory(), other.memory()))
      continue;
    if (other.use().unwritten && other.array() == writer.array()) {
      writer.mark_aliased();
      continue;
    }
    if (other.writes() || !in_step(writer, other)) {
      throw InvalidArgument(fmt::format(
          "array {} of the job's uses is written, but it is also {}; write to a second array, or "
          "declare the read unwritten()",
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

Operand::Operand(unsigned index, Access::Detail use)
    : index_(index),
      use_(std::move(use)),
      base_(displace(array() != nullptr ? array()->data() : memory().data, 0)),
      offset_(addresses(memory()).begin - reinterpret_cast<std::uintptr_t>(base_)),
      row_bytes_(use_.row_bytes()) {}

char* Operand::origin(char* placed) const { return displace(placed, offset_); }

Range Operand::bytes_of(Range tasks, std::uint64_t halo) const {
  if (whole()) return {offset_, offset_ + memory().size};
  if (const std::uint64_t sharing = use_.index_tasks; sharing != 1 && !tasks.empty())
    tasks = {tasks.begin / sharing, task_count(tasks.end, sharing)};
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
  return bytes_of_rows(with_halo(rows, halo, count));
}

Range Operand::bytes_of_rows(Range rows) const {
  const Range bytes = items_of(rows, row_bytes_, memory().size);
  return {offset_ + bytes.begin, offset_ + bytes.end};
}

std::uint64_t Operand::most_bytes(std::uint64_t count, std::uint64_t tasks) const {
  // With no map, the first tasks lack only the halo before them.
  if (!use_.row_map)
    return bytes_of({0, count}).size() + std::min(use_.halo, use_.shape[0]) * row_bytes_;
  std::uint64_t most = 0;
  for (std::uint64_t first = 0; first < tasks; ++first)
    most = std::max(most, bytes_of({first, std::min(first + count, tasks)}).size());
  return most;
}

PinUse use_of(const Bytes& bytes, std::span<const Operand> operands) {
  const auto writes_there = [&](const Operand& operand) {
    return operand.writes() && overlap(bytes, operand.memory());
  };
  return std::ranges::any_of(operands, writes_there) ? PinUse::write : PinUse::read;
}

std::vector<Operand> operands_of(const Plan& plan) {
  if (plan.uses.size() > max_uses) {
    throw InvalidArgument(fmt::format(
        "a job may declare {} arrays, and this one has {}, with each periodic one counted as three",
        max_uses, plan.uses.size()));
  }
  std::vector<Operand> operands;
  operands.reserve(plan.uses.size() + 1 + plan.shared.size());
  const auto add = [&](Access::Detail use) -> const Operand& {
    return operands.emplace_back(static_cast<unsigned>(operands.size()), std::move(use));
  };
  for (const Access& access : plan.uses) check_declaration(add(access.detail), plan.tasks);
  if (plan.input.size != 0 || plan.input.on_device) {
    add({.memory = plan.input,
         .shape = task_count(plan.input.size, std::max<std::uint64_t>(plan.task_bytes, 1)),
         .element_bytes = plan.task_bytes,
         .single_pass = true,
         .reader = plan.read_input});
  }
  for (const Bytes& bytes : plan.shared)
    add({.mode = Access::Mode::update, .reach = Access::Reach::by_address, .memory = bytes});
  for (std::size_t index = 0; index < plan.uses.size(); ++index) {
    if (operands[index].writes() && !operands[index].use().wrapped) check_overlaps(operands, index);
  }
  return operands;
}

}  // namespace yoke::detail
