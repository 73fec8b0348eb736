#include "bench/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "charts/turns.hpp"
#include "yoke/observer.hpp"

namespace yoke::bench {
namespace {

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

constexpr double short_run_seconds = 3e-3;
constexpr std::size_t most_timed_runs_in_turn = 31;
constexpr unsigned most_rounds = 201;

struct TimedRun {
  double seconds = 0;
  std::string choice;
};

TimedRun timed_run(const Runner& runner) {
  return {time_once(runner), runner.choice ? runner.choice() : ""};
}

/// The median of a series. Its first runs are slowed by what the runner before left asleep or in
/// cache, and a runner that learns from every run would choose for those if there were few others.
TimedRun turn_of_short_runs(const Runner& runner, double most_seconds) {
  const Clock::time_point start = Clock::now();
  time_once(runner);
  std::vector runs{timed_run(runner)};
  while (runs.size() < most_timed_runs_in_turn && seconds_since(start) < most_seconds)
    runs.push_back(timed_run(runner));
  std::ranges::sort(runs, {}, &TimedRun::seconds);
  return runs[runs.size() / 2];
}

/// A slow runner that is far behind decides no close ratio, and would take most of the time.
std::vector<std::size_t> still_racing(const std::vector<std::vector<double>>& times,
                                      double fastest) {
  std::vector<std::size_t> runners;
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (times[i].size() < 3 || std::ranges::min(times[i]) <= std::max(50e-3, far_behind * fastest))
      runners.push_back(i);
  }
  return runners;
}

Row summarize(const Case& of, const Runner& runner, std::vector<double> times) {
  std::ranges::sort(times);
  const double median = study::median(times);
  const std::size_t quarter = times.size() / 4;
  return {of, runner.name, median, (times[times.size() - 1 - quarter] - times[quarter]) / median};
}

/// Whether the first's median is within three standard errors of another's, and not known to 1%.
bool is_close_race(const std::vector<std::vector<double>>& times) {
  const auto median_and_error = [](const std::vector<double>& own) {
    const Row row = summarize({}, {}, own);
    return std::pair{row.seconds, row.seconds * row.spread / std::sqrt(own.size())};
  };
  const std::pair first_runner = median_and_error(times.front());
  return std::any_of(times.begin() + 1, times.end(), [=](const std::vector<double>& own) {
    const auto [first, first_error] = first_runner;
    const auto [rival, rival_error] = median_and_error(own);
    const double error = std::hypot(first_error, rival_error);
    // Quartiles of a few runs are themselves unsure.
    const double doubt = own.size() < 9 ? 0.15 * first : 0;
    return std::abs(first - rival) < std::max(3 * error, doubt) &&
           (doubt > 0 || error > 0.01 * first);
  });
}

}  // namespace

std::string Case::name() const {
  return fmt::format("{}/{}/{}/{}", workload, yoke::name(dtype), memory_name(), detail);
}

double time_once(const Runner& runner) {
  runner.prepare();
  const Clock::time_point start = Clock::now();
  runner.run();
  const double seconds = seconds_since(start);
  if (!runner.check()) throw Error(runner.name + " gave a wrong result");
  return runner.own_seconds ? runner.own_seconds() : seconds;
}

std::vector<Row> measure(const Case& of, const std::vector<Runner>& runners, Rounds rounds) try {
  std::vector<double> latest(runners.size());
  for (std::size_t i = 0; i < runners.size(); ++i) {
    for (unsigned run = 0; run < runners[i].warm_ups; ++run) latest[i] = time_once(runners[i]);
  }

  std::vector<std::vector<double>> times(runners.size());
  std::vector<std::map<std::string, std::vector<double>>> times_by_choice(runners.size());
  const Clock::time_point start = Clock::now();
  const auto wants_more = [&] {
    const double seconds = seconds_since(start);
    return seconds < rounds.least_seconds ||
           (seconds < rounds.close_race_seconds && is_close_race(times));
  };
  study::RunningOrder order(runners.size());
  for (unsigned round = 0; round < rounds.least || (round < most_rounds && wants_more()); ++round) {
    for (const std::size_t i : order.next_round(still_racing(times, std::ranges::min(latest)))) {
      const TimedRun turn = runners[i].warm_ups != 0 && latest[i] < short_run_seconds
                                ? turn_of_short_runs(runners[i], rounds.turn_seconds)
                                : timed_run(runners[i]);
      times[i].push_back(latest[i] = turn.seconds);
      if (runners[i].choice) times_by_choice[i][turn.choice].push_back(turn.seconds);
    }
  }

  std::vector<Row> rows;
  rows.reserve(runners.size());
  for (std::size_t i = 0; i < runners.size(); ++i) {
    Row& row = rows.emplace_back(summarize(of, runners[i], times[i]));
    for (const auto& [choice, own] : times_by_choice[i])
      row.choices[choice] = {own.size(), study::median(own)};
  }
  return rows;
} catch (const Error& error) {
  throw Error(of.name() + ": " + error.what());
}

}  // namespace yoke::bench
