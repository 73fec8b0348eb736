#include "schedule/advisor.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <utility>

namespace yoke::detail {
namespace {

// A first job this large is shared at once. A smaller one may well be over before a GPU could help.
constexpr std::uint64_t surely_worth_sharing_bytes = 32 << 20;
// Trying a loser again notices a change in the machine, or that it was misjudged. It waits a run
// for each hundredth by which it lost, so the closer it was, the sooner and the cheaper its next
// try.
constexpr double fewest_runs_to_retry = 16;
constexpr double most_runs_to_retry = 64;
constexpr double close_ratio = 1.5;
constexpr double hopeless_ratio = 4;
// A winner whose time changes this much has met other data or another load, and so may the losers.
constexpr double marked_change = 1.2;
// A shorter job is over before another load could show, and its time swings with how many of its
// threads have to be woken.
constexpr double long_job_seconds = 5e-3;
// Heeding more rides out a longer disturbance, and is slower to follow a lasting change.
constexpr std::size_t long_runs_heeded = 3;
// Less would call the GPU in for the jitter of an undisturbed run.
constexpr double share_behind_to_call_for_help = 0.1;
// The CPU alone wins a near tie, since that leaves the GPU free.
constexpr double cpu_preference = 0.97;
constexpr std::size_t max_records = 4096;
constexpr std::array all_sides{Sides::cpu, Sides::both, Sides::gpu};

// A choice's first run wakes its threads. Both sides together then need one to learn their rates.
std::uint64_t trials_to_judge(Sides sides) { return sides == Sides::both ? 3 : 2; }

}  // namespace

JobKind::JobKind(const Plan& plan, Memory kind_of_memory)
    : name(plan.name),
      variant(plan.variant),
      memory(kind_of_memory),
      tasks_log2(static_cast<int>(std::bit_width(plan.tasks))),
      task_bytes(std::bit_ceil(plan.task_bytes)) {}

bool Standby::calls_for_help(double elapsed, double done, double seconds_left) const {
  return seconds_left > 2 * join_seconds &&
         (!expected_seconds || elapsed / *expected_seconds - done > share_behind_to_call_for_help);
}

const Outcome& Advisor::Trials::best() const {
  return *std::ranges::min_element(std::span(latest).first(heeded), {}, &Outcome::seconds);
}

bool Advisor::Record::could_win(Sides sides, const Prospect& job) {
  const Trials& alone = (*this)[Sides::cpu];
  if (sides != Sides::cpu && alone.count > 0 &&
      alone.best().seconds * job.tasks < 2 * job.join_seconds) {
    return false;
  }
  const Trials& both = (*this)[Sides::both];
  if (sides == Sides::both || both.count == 0) return sides != Sides::gpu;

  // A side's share of a shared run shows whether it could win alone. Where the sides wait for each
  // other, a smaller share will do. A short run shows little, as fixed costs rule it; and the CPU's
  // share shows nothing if its workers were busy staging.
  const Outcome& shared = both.best();
  const double share = (sides == Sides::cpu ? shared.rates.cpu : shared.rates.gpu) * shared.seconds;
  return share > (job.in_place || job.staged ? 0.25 : 0.6) ||
         shared.seconds * job.tasks < 64 * job.join_seconds ||
         (sides == Sides::cpu && job.staged) || (*this)[sides].count > 0;
}

Sides Advisor::Record::choose(const Prospect& job) {
  const auto cost = [this](Sides sides) {
    return (*this)[sides].best().seconds * (sides == Sides::cpu ? cpu_preference : 1);
  };
  // The very first shared run loads the kernels, and does not count as a trial.
  const std::uint64_t shared = (*this)[Sides::both].count;
  if (shared != 0 && shared <= trials_to_judge(Sides::both)) return Sides::both;
  std::optional<Sides> best;
  for (const Sides sides : all_sides) {
    if (!could_win(sides, job)) continue;
    if ((*this)[sides].count < trials_to_judge(sides)) return sides;
    if (!best || cost(sides) < cost(*best)) best = sides;
  }
  if (!best) return Sides::cpu;
  note_winner(*best, job);

  std::optional<Sides> due;
  for (const Sides sides : all_sides) {
    if (sides == *best || !could_win(sides, job)) continue;
    const Trials& loser = (*this)[sides];
    const double ratio = cost(sides) / cost(*best);
    const std::uint64_t waited = runs - loser.last_tried;
    if (waited == 0 && loser.in_a_row < trials_to_judge(sides) && ratio < close_ratio) return sides;
    const double wait = std::clamp(100 * (ratio - 1), fewest_runs_to_retry, most_runs_to_retry);
    if (ratio < hopeless_ratio && (loser.outdated || static_cast<double>(waited) >= wait))
      due = sides;
  }
  return due.value_or(*best);
}

void Advisor::Record::note_winner(Sides winner, const Prospect& job) {
  const double seconds = (*this)[winner].best().seconds;
  if (seconds < winning_seconds * marked_change && seconds > winning_seconds / marked_change)
    return;
  if (std::exchange(winning_seconds, seconds) == 0 || seconds * job.tasks < long_job_seconds)
    return;
  for (const Sides sides : all_sides) (*this)[sides].outdated = sides != winner;
}

Advice Advisor::advise(const Plan& plan, Memory memory, bool staged, double join_seconds) {
  const std::scoped_lock lock(mutex_);
  const auto found = records_.find(JobKind(plan, memory));
  if (found == records_.end()) {
    const bool large = plan.task_bytes != 0 &&
                       plan.tasks >= tasks_in(surely_worth_sharing_bytes, plan) && plan.tasks > 1;
    if (large && memory == Memory::pinned) return {.sides = Sides::both};
    return {.sides = Sides::cpu, .standby = Standby{join_seconds}};
  }
  Record& record = found->second;
  const auto tasks = static_cast<double>(plan.tasks);
  Advice advice{.sides = record.choose({tasks, join_seconds, staged, plan.in_place})};
  const Trials& alone = record[Sides::cpu];
  const Trials& both = record[Sides::both];
  if (both.count == 0) return advice;
  advice.rates = both.best().rates;
  if (advice.sides == Sides::cpu && alone.count != 0 &&
      alone.best().seconds * tasks > long_job_seconds &&
      both.best().seconds < close_ratio * alone.best().seconds) {
    advice.standby = Standby{join_seconds, alone.best().seconds * tasks};
  }
  return advice;
}

void Advisor::learn(const Plan& plan, Memory memory, const Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  if (records_.size() >= max_records) records_.clear();
  Record& record = records_[JobKind(plan, memory)];
  Trials& trials = record[outcome.sides];
  std::shift_right(trials.latest.begin(), trials.latest.end(), 1);
  trials.latest.front() = outcome;
  trials.latest.front().seconds /= static_cast<double>(plan.tasks);
  // One disturbance can span several runs of a short job.
  trials.heeded = std::min<std::uint64_t>(
      ++trials.count, outcome.seconds > long_job_seconds ? long_runs_heeded : trials.latest.size());
  trials.in_a_row = trials.last_tried == record.runs ? trials.in_a_row + 1 : 1;
  trials.last_tried = ++record.runs;
  trials.outdated = false;
}

}  // namespace yoke::detail
