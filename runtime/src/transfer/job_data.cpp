#include "transfer/job_data.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/plan_bytes.hpp"

namespace yoke::detail {
namespace {
// Longer parts take fewer reads; a shorter one is still in the core's cache for the body.
constexpr std::uint64_t streamed_part_bytes = 256 << 10;
}  // namespace

void require_own_arrays(std::span<const Operand> operands, const ArrayCache& cache) {
  for (const Operand& operand : operands) {
    if (operand.array() == nullptr || &operand.array()->cache() == &cache) continue;
    throw InvalidArgument(
        "the job names an Array that belongs to another runtime, or was made before a fork; pass "
        "its host() instead, or make it on this runtime");
  }
}

JobData::JobData(const Plan& plan, const RunOptions& options, const ArrayCache& cache)
    : plan_(plan), read_input_(options.read_input), operands_(operands_of(plan)) {
  require_own_arrays(operands_, cache);
  for (std::size_t use = 0; use < plan.uses.size(); ++use) {
    origins_.at(use) = operands_[use].origin(operands_[use].base());
  }
  std::map<ArrayState*, bool> written;
  for (const Operand& operand : operands_) {
    if (operand.array() == nullptr) continue;
    written[operand.array()] |= operand.writes();
    cacheable_ |= operand.role() != Operand::Role::shared;
  }
  // In place, claims must ascend; and nothing can be copied for a kernel that is already running.
  cacheable_ &= !plan.in_place && options.launch != Launch::resident;
  arrays_.reserve(written.size());
  for (const auto& [array, writes] : written) {
    array->begin_use(writes);
    arrays_.emplace_back(array, EndUse{array->shared_from_this()});
  }
}

Bytes JobData::fetch_input(Range tasks, void* to) const {
  const Bytes input = input_of(plan_, tasks);
  if (input.size == 0) return {};
  const std::span bytes(static_cast<std::byte*>(to), input.size);
  if (read_input_ && plan_.gather) {
    plan_.gather(tasks, bytes, read_input_);
  } else if (read_input_) {
    read_input_(tasks.begin * plan_.task_bytes, bytes);
  } else {
    std::memcpy(to, input.data, input.size);
  }
  return {to, input.size};
}

void JobData::run_on_host(Range tasks, CpuBody& body, ClaimContext& context,
                          std::unique_ptr<Pages>& buffer, const TransferSink& sink) const {
  for (const Operand& operand : operands_) {
    if (ArrayState* const array = operand.array()) {
      // A persistent kernel's feeder writes every dirty row back, which must not undo this claim.
      const bool needs_old = operand.needs_old_rows() || !cacheable_;
      array->open_on_host(operand.bytes_of(tasks), needs_old, operand.writes(), sink);
    }
  }
  const auto origins = std::span(origins_).first(plan_.uses.size());
  if (!read_input_) return body.run(Claim(tasks, input_of(plan_, tasks), context, origins));

  const std::uint64_t step = tasks_in(streamed_part_bytes, plan_);
  if (!buffer) buffer = std::make_unique<Pages>(input_of(plan_, {0, step}).size);
  for (std::uint64_t first = tasks.begin; first < tasks.end && !context.cancelled();
       first += step) {
    const Range part{first, std::min(first + step, tasks.end)};
    body.run(Claim(part, fetch_input(part, buffer->data()), context, origins));
  }
}

void JobData::finish_on_host(Range tasks) const {
  for (const Operand& operand : operands_) {
    if (operand.array() != nullptr && !operand.needs_old_rows()) {
      operand.array()->written_on_host(operand.bytes_of(tasks));
    }
  }
}

}  // namespace yoke::detail
