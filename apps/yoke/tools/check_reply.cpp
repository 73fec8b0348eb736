#include <fmt/format.h>

#include <algorithm>

#include "sdk/run/json.hpp"
#include "tools/check.hpp"

namespace yoke::cli {
namespace {

// One fault tends to fail hundreds of runs alike. --json lists them all.
constexpr std::size_t failures_shown = 5;

std::string checks_text(const CheckLog& log) {
  std::string text;
  for (const CheckTally& tally : log.tallies) {
    text += fmt::format("{} on device {}: {} passed, {} failed, {} unsupported\n", tally.command,
                        tally.device, tally.passed, tally.failures.size(), tally.unsupported);
    for (std::size_t i = 0; i < std::min(tally.failures.size(), failures_shown); ++i) {
      text += "  " + shown(tally.failures[i]) + '\n';
    }
  }
  for (const std::string& note : log.notes) text += "note: " + shown(note) + '\n';
  return text;
}

std::string checks_json(const CheckLog& log) {
  Json checks = Json::array();
  for (const CheckTally& tally : log.tallies) {
    checks.push_back(Json{{"workload", tally.command},
                          {"device", tally.device},
                          {"passed", tally.passed},
                          {"unsupported", tally.unsupported},
                          {"failures", tally.failures}});
  }
  return json_line({{"checks", checks}, {"notes", log.notes}});
}

}  // namespace

Reply check_reply(const CheckLog& log, bool json) {
  return {.out = json ? checks_json(log) : checks_text(log),
          .failed = std::ranges::any_of(
              log.tallies, [](const CheckTally& tally) { return !tally.failures.empty(); })};
}

}  // namespace yoke::cli
