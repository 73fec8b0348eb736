#include "bench/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "charts/table.hpp"
#include "yoke/observer.hpp"

namespace yoke::bench {
namespace {

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// A short run is dominated by what the runner before it left asleep or in cache, so it gets an
// untimed run of its own first.
constexpr double short_run_seconds = 3e-3;
constexpr unsigned most_rounds = 201;

// A slow runner that is far behind decides no close ratio, and would take most of the time.
bool is_far_behind(const std::vector<double>& own_times, double fastest) {
  return own_times.size() >= 3 &&
         std::ranges::min(own_times) > std::max(50e-3, far_behind * fastest);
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
  for (unsigned round = 0; round < rounds.least || (round < most_rounds && wants_more()); ++round) {
    for (std::size_t turn = 0; turn < runners.size(); ++turn) {
      // Every other round goes backwards, so that no runner always follows the same one.
      const std::size_t i = round % 2 == 0 ? turn : runners.size() - 1 - turn;
      if (is_far_behind(times[i], std::ranges::min(latest))) continue;
      if (runners[i].warm_ups != 0 && latest[i] < short_run_seconds) time_once(runners[i]);
      times[i].push_back(latest[i] = time_once(runners[i]));
      if (runners[i].choice) times_by_choice[i][runners[i].choice()].push_back(latest[i]);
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
