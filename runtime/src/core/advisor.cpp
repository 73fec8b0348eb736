#include "core/advisor.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace yoke::detail {
namespace {

// A first job this large is shared at once. A smaller one may well be over before a GPU could help.
constexpr std::uint64_t surely_worth_sharing_bytes = 32 << 20;
// The first run with a crew loads kernels and wakes threads, so it takes two to judge one.
constexpr std::uint64_t trials_to_judge = 2;
// Trying a loser again notices a change in the machine, at the cost of one slower run.
constexpr std::uint64_t retry_every = 32;
// The CPU alone wins a near tie, since that leaves the GPU free.
constexpr double cpu_preference = 0.97;
constexpr std::size_t max_records = 4096;

}  // namespace

JobKind::JobKind(const Plan& plan, Memory kind_of_memory)
    : name(plan.name),
      variant(plan.variant),
      memory(kind_of_memory),
      tasks_log2(static_cast<int>(std::bit_width(plan.tasks))),
      task_bytes(std::bit_ceil(plan.task_bytes)) {}

const Outcome& Advisor::Trials::best() const {
  const auto known = static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(count, latest.size()));
  return *std::min_element(
      latest.begin(), latest.begin() + known,
      [](const Outcome& a, const Outcome& b) { return a.seconds < b.seconds; });
}

bool Advisor::Record::could_win(Crew crew, const Prospect& job) {
  const Trials& alone = (*this)[Crew::cpu];
  if (crew != Crew::cpu && alone.count > 0 &&
      alone.best().seconds * job.tasks < 2 * job.join_seconds) {
    return false;
  }
  const Trials& both = (*this)[Crew::both];
  if (crew == Crew::both || both.count == 0) return crew != Crew::gpu;

  // A side's share of a shared run shows whether it could win alone. Where the sides wait for each
  // other, a smaller share will do. A short run shows little, as fixed costs rule it; and the CPU's
  // share shows nothing if its workers were busy staging.
  const Outcome& shared = both.best();
  const double share = (crew == Crew::cpu ? shared.rates.cpu : shared.rates.gpu) * shared.seconds;
  return share > (job.in_place || job.staged ? 0.25 : 0.6) ||
         shared.seconds * job.tasks < 64 * job.join_seconds || (crew == Crew::cpu && job.staged) ||
         (*this)[crew].count > 0;
}

Crew Advisor::Record::choose(const Prospect& job) {
  const auto cost = [this](Crew crew) {
    return (*this)[crew].best().seconds * (crew == Crew::cpu ? cpu_preference : 1);
  };
  // A first shared run is slow for the GPU's start, and would make the CPU alone look promising.
  if ((*this)[Crew::both].count == 1) return Crew::both;
  std::optional<Crew> best;
  std::optional<Crew> stalest;
  for (const Crew crew : {Crew::cpu, Crew::both, Crew::gpu}) {
    if (!could_win(crew, job)) continue;
    if ((*this)[crew].count < trials_to_judge) return crew;
    if (!best || cost(crew) < cost(*best)) best = crew;
    if (!stalest || (*this)[crew].last_tried < (*this)[*stalest].last_tried) stalest = crew;
  }
  if (!best || !stalest) return Crew::cpu;
  const bool retry = runs % retry_every == 0 && cost(*stalest) < 4 * cost(*best);
  return retry ? *stalest : *best;
}

Advice Advisor::advise(const Plan& plan, const Placement& placement, double join_seconds) {
  const std::scoped_lock lock(mutex_);
  const auto found = records_.find(JobKind(plan, placement.memory));
  if (found == records_.end()) {
    const bool large = plan.task_bytes != 0 &&
                       plan.tasks >= tasks_in(surely_worth_sharing_bytes, plan) && plan.tasks > 1;
    if (large && placement.memory == Memory::pinned) return {.crew = Crew::both};
    return {.crew = Crew::cpu, .standby = true};
  }
  Record& record = found->second;
  const Trials& both = record[Crew::both];
  return {.crew = record.choose(
              {static_cast<double>(plan.tasks), join_seconds, placement.staged, plan.in_place}),
          .rates = both.count > 0 ? both.best().rates : Rates{}};
}

void Advisor::learn(const Plan& plan, Memory memory, const Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  if (records_.size() >= max_records) records_.clear();
  Record& record = records_[JobKind(plan, memory)];
  Trials& trials = record[outcome.crew];
  Outcome& entry = trials.latest.at(trials.count++ % trials.latest.size());
  entry = outcome;
  entry.seconds /= static_cast<double>(plan.tasks);
  trials.last_tried = ++record.runs;
}

}  // namespace yoke::detail
