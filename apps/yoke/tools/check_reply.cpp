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
  for (const DeviceChecks& checked : log.checks) {
    text +=
        fmt::format("{} on device {}: {} passed, {} failed, {} unsupported\n", checked.command,
                    checked.device, checked.passed, checked.failures.size(), checked.unsupported);
    for (std::size_t i = 0; i < std::min(checked.failures.size(), failures_shown); ++i) {
      text += "  " + shown(checked.failures[i]) + '\n';
    }
  }
  for (const std::string& note : log.notes) text += "note: " + shown(note) + '\n';
  return text;
}

std::string checks_json(const CheckLog& log) {
  Json list = Json::array();
  for (const DeviceChecks& checked : log.checks) {
    list.push_back(Json{{"workload", checked.command},
                        {"device", checked.device},
                        {"passed", checked.passed},
                        {"unsupported", checked.unsupported},
                        {"failures", checked.failures}});
  }
  return json_line({{"checks", list}, {"notes", log.notes}});
}

}  // namespace

Reply check_reply(const CheckLog& log, bool json) {
  return {.out = json ? checks_json(log) : checks_text(log),
          .failed = std::ranges::any_of(
              log.checks, [](const DeviceChecks& checked) { return !checked.failures.empty(); })};
}

}  // namespace yoke::cli
