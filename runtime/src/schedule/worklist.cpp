#include "schedule/worklist.hpp"

#include <algorithm>

namespace yoke::detail {
namespace {

// An in-place task waits for the one before it, so a static split in two halves would run one side
// after the other. Shorter stripes overlap the sides better; longer ones wait less often.
constexpr std::uint64_t stripe_bytes = 8 << 20;
constexpr std::uint64_t fewest_stripes = 8;

Share share_of(Side side, const Plan& plan, const Participants& participants) {
  if (participants.from_both_ends) return {};
  if (participants.policy != Policy::static_split) return {.tasks = plan.tasks};
  Share share{.tasks = plan.tasks, .side = side, .alpha = participants.alpha};
  if (plan.in_place) {
    share.stripe = std::min(tasks_in(stripe_bytes, plan), plan.tasks / fewest_stripes + 1);
  }
  return share;
}

}  // namespace

Worklist::Worklist(const Plan& plan, const Participants& participants)
    : tasks_(plan.tasks),
      grain_(participants.grain),
      ascending_(share_of(Side::cpu, plan, participants)) {
  const bool split = participants.policy == Policy::static_split;
  if (!participants.from_both_ends) {
    if (split) ascending_for_gpu_.emplace(share_of(Side::gpu, plan, participants));
    return;
  }
  std::uint64_t next = 0;
  const auto stretch_to = [&](std::uint64_t end) {
    return &stretches_.emplace_back(Range{std::exchange(next, end), end});
  };
  for (const Range tasks : participants.resident) for_gpus_.push_back(stretch_to(tasks.end));
  for_gpus_.push_back(stretch_to(tasks_open_to_gpus(plan, participants)));
  if (participants.policy == Policy::dynamic) {
    for_cpu_.assign(for_gpus_.rbegin(), for_gpus_.rend());
  } else {
    for_cpu_ = {split ? stretch_to(plan.tasks) : for_gpus_.back()};
  }
}

Range Worklist::claim_for_cpu(std::uint64_t most) {
  if (next_redo_.load(std::memory_order_relaxed) < redo_.size()) {
    const std::size_t next = next_redo_.fetch_add(1, std::memory_order_relaxed);
    if (next < redo_.size()) return redo_[next];
  }
  for (TwoEndedCursor* stretch : for_cpu_) {
    if (const Range tasks = stretch->claim_back(most, grain_.cpu); !tasks.empty()) return tasks;
  }
  return ascending_.claim(most);
}

Range Worklist::claim_for_gpu(std::uint64_t most) {
  if (!for_gpus_.empty()) return for_gpus_.back()->claim_front(most, grain_.gpu);
  return (ascending_for_gpu_ ? *ascending_for_gpu_ : ascending_).claim(most);
}

Range Worklist::claim_resident(unsigned gpu, std::uint64_t most) {
  return resident(gpu) != nullptr ? for_gpus_[gpu]->claim_front(most, grain_.gpu) : Range{};
}

std::uint64_t Worklist::left_for_cpu() const {
  // A claim to redo counts as one task.
  const std::size_t redone = std::min(next_redo_.load(std::memory_order_relaxed), redo_.size());
  std::uint64_t left = ascending_.unclaimed() + redo_.size() - redone;
  for (const TwoEndedCursor* stretch : for_cpu_) left += stretch->unclaimed();
  return left;
}

std::uint64_t Worklist::left_for_gpu() const {
  if (!for_gpus_.empty()) return for_gpus_.back()->unclaimed(grain_.gpu);
  return (ascending_for_gpu_ ? *ascending_for_gpu_ : ascending_).unclaimed();
}

std::uint64_t Worklist::left_resident(unsigned gpu) const {
  const TwoEndedCursor* const stretch = resident(gpu);
  return stretch != nullptr ? stretch->unclaimed(grain_.gpu) : 0;
}

bool Worklist::untouched() const {
  std::uint64_t left = ascending_.unclaimed();
  if (ascending_for_gpu_) left += ascending_for_gpu_->unclaimed();
  for (const TwoEndedCursor& stretch : stretches_) left += stretch.unclaimed();
  return left == tasks_;
}

void Worklist::open_to_cpu(std::vector<Range> claims) {
  redo_ = std::move(claims);
  for_cpu_.clear();
  for (TwoEndedCursor& stretch : stretches_) for_cpu_.insert(for_cpu_.begin(), &stretch);
}

const TwoEndedCursor* Worklist::resident(unsigned gpu) const {
  return gpu + 1 < for_gpus_.size() ? for_gpus_[gpu] : nullptr;
}

}  // namespace yoke::detail
