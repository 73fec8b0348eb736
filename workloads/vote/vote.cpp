#include "yoke/vote.hpp"

#include <algorithm>
#include <span>
#include <string>

#include "view_checks.hpp"
#include "vote/ballots.hpp"

namespace yoke {
namespace {

// A larger task spreads the cost of its ticket further, but shares the end of a run less evenly.
constexpr std::uint64_t default_vote_task_bytes = std::uint64_t{64} * 1024;

std::uint64_t groups_in_task(View values, std::uint64_t task_size) {
  if (task_size == 0) task_size = default_vote_task_bytes / size_of(values.dtype);
  return std::max<std::uint64_t>(1, vote_groups(std::min(task_size, values.size)));
}

/// Turns the ballots of `count` elements into the answers to `op`.
void tally(VoteOp op, std::span<std::uint32_t> ballots, std::uint64_t count) {
  constexpr std::uint32_t unanimous = ~std::uint32_t{0};
  if (op == VoteOp::any) {
    for (std::uint32_t& ballot : ballots) ballot = ballot != 0 ? 1 : 0;
  } else if (op == VoteOp::all) {
    const std::uint64_t in_last_group = count % vote_group_size;
    if (in_last_group != 0) ballots.back() |= unanimous << in_last_group;
    for (std::uint32_t& ballot : ballots) ballot = ballot == unanimous ? 1 : 0;
  }
}

}  // namespace

Vote::Vote(View values, MutableView groups, const VoteOptions& options)
    : values_(values),
      groups_(groups),
      op_(options.op),
      jit_(options.jit),
      task_groups_(groups_in_task(values, options.task_size)) {
  if (groups.dtype != DType::u32 || groups.size != vote_groups(values.size)) {
    throw InvalidArgument("a vote on " + std::to_string(values.size) + " elements gives " +
                          std::to_string(vote_groups(values.size)) +
                          " answers of u32, but the output is " + std::to_string(groups.size) +
                          " of " + std::string(name(groups.dtype)));
  }
  detail::require_aligned(values, "the input");
  detail::require_aligned(groups, "the output");
  if (detail::overlap(values.bytes(), groups.bytes())) {
    throw InvalidArgument("a vote's output overlaps its input");
  }
}

Plan Vote::plan() const {
  return {.name = "vote",
          .variant = std::string(name(values_.dtype)),
          .tasks = task_count(groups_.size, task_groups_),
          .task_bytes = task_groups_ * vote_group_size * size_of(values_.dtype),
          .input = values_.bytes(),
          .repeatable = true,
          .uses = {overwrite(groups_).per_task(task_groups_)}};
}

void Vote::cpu(const Claim& claim) const {
  const std::span<const std::byte> input = claim.input<std::byte>();
  const std::uint64_t count = input.size() / size_of(values_.dtype);
  const std::span answers(claim.data<std::uint32_t>(0) + claim.tasks().begin * task_groups_,
                          vote_groups(count));
  detail::cast_ballots(values_.dtype, input.data(), count, answers.data());
  tally(op_, answers, count);
}

VoteRun vote(Runtime& runtime, View values, const VoteOptions& options, const RunOptions& run) {
  VoteRun result{.groups = std::vector<std::uint32_t>(vote_groups(values.size))};
  const Vote workload(values, result.groups, options);
  result.report = runtime.run(workload, run);
  return result;
}

}  // namespace yoke
