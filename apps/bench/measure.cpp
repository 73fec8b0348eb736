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

/// The median of a series of runs. The first few are slow, because the previous runner left threads
/// asleep and other data in the cache. A long series also keeps `auto` from learning mostly those.
TimedRun turn_of_short_runs(const Runner& runner, double most_seconds) {
  const Clock::time_point start = Clock::now();
  time_once(runner);
  std::vector runs{timed_run(runner)};
  while (runs.size() < most_timed_runs_in_turn && seconds_since(start) < most_seconds)
    runs.push_back(timed_run(runner));
  std::ranges::sort(runs, {}, &TimedRun::seconds);
  return runs[runs.size() / 2];
}

/// A runner, and its turns so far.
class Entrant {
 public:
  explicit Entrant(const Runner& runner) : runner_(&runner) {
    for (unsigned run = 0; run < runner.warm_ups; ++run) latest_ = time_once(runner);
  }

  void take_turn(double most_seconds) {
    const bool is_short = runner_->warm_ups != 0 && latest_ < short_run_seconds;
    turns_.push_back(is_short ? turn_of_short_runs(*runner_, most_seconds) : timed_run(*runner_));
    latest_ = turns_.back().seconds;
  }

  [[nodiscard]] std::size_t turns() const { return turns_.size(); }
  [[nodiscard]] double latest() const { return latest_; }
  [[nodiscard]] double least() const {
    return std::ranges::min(turns_, {}, &TimedRun::seconds).seconds;
  }

  [[nodiscard]] Row row(const Case& of = {}) const {
    std::vector<double> times;
    std::map<std::string, std::vector<double>> times_by_choice;
    for (const auto& [seconds, choice] : turns_) {
      times.push_back(seconds);
      if (runner_->choice) times_by_choice[choice].push_back(seconds);
    }
    std::ranges::sort(times);
    const double median = charts::median(times);
    const std::size_t quarter = times.size() / 4;
    Row row{of, runner_->name, median,
            (times[times.size() - 1 - quarter] - times[quarter]) / median};
    for (const auto& [choice, own] : times_by_choice)
      row.choices[choice] = {own.size(), charts::median(own)};
    return row;
  }

 private:
  const Runner* runner_;
  double latest_ = 0;
  std::vector<TimedRun> turns_;
};

/// The runners that get another turn. A slow one that is far behind stops after three, because more
/// would take most of the time and change no conclusion.
std::vector<std::size_t> still_racing(const std::vector<Entrant>& field) {
  const double fastest = std::ranges::min_element(field, {}, &Entrant::latest)->latest();
  std::vector<std::size_t> runners;
  for (std::size_t i = 0; i < field.size(); ++i) {
    if (field[i].turns() < 3 || field[i].least() <= std::max(50e-3, far_behind * fastest))
      runners.push_back(i);
  }
  return runners;
}

/// The first runner, and each rival that may be within a tenth of it while their ratio is not yet
/// known to 1%. Stopping as soon as a gap looked clear would favour gaps that noise had widened.
std::vector<std::size_t> in_close_race(const std::vector<Entrant>& field) {
  const auto median_and_error = [](const Entrant& entrant) {
    const Row row = entrant.row();
    return std::pair{row.seconds, row.seconds * row.spread / std::sqrt(entrant.turns())};
  };
  const auto [first, first_error] = median_and_error(field.front());
  std::vector<std::size_t> runners;
  for (std::size_t i = 1; i < field.size(); ++i) {
    const auto [rival, rival_error] = median_and_error(field[i]);
    const double error = std::hypot(first_error, rival_error);
    // Quartiles of a few runs are themselves unsure.
    const bool unsure = field[i].turns() < 9 || error > 0.01 * first;
    if (unsure && std::abs(first - rival) < 0.1 * first + 2 * error) runners.push_back(i);
  }
  if (!runners.empty()) runners.push_back(0);
  return runners;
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

std::vector<Row> measure(const Case& of, const std::vector<Runner>& runners,
                         TurnLimits rounds) try {
  std::vector<Entrant> field(runners.begin(), runners.end());
  charts::RunningOrder order(field.size());
  unsigned round = 0;
  const auto race = [&](auto runners_in, unsigned least, double seconds) {
    const Clock::time_point start = Clock::now();
    for (; round < least || (round < most_rounds && seconds_since(start) < seconds); ++round) {
      const std::vector<std::size_t> waiting = runners_in(field);
      if (waiting.empty()) return;
      for (const std::size_t i : order.next_round(waiting)) field[i].take_turn(rounds.turn_seconds);
    }
  };
  race(still_racing, rounds.least, rounds.least_seconds);
  race(in_close_race, 0, rounds.close_race_seconds);

  std::vector<Row> rows;
  rows.reserve(field.size());
  for (const Entrant& entrant : field) rows.push_back(entrant.row(of));
  return rows;
} catch (const Error& error) {
  throw Error(of.name() + ": " + error.what());
}

}  // namespace yoke::bench
