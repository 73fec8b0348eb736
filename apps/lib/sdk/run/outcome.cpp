#include "sdk/run/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

#include "charts/turns.hpp"
#include "io/base/array.hpp"
#include "sdk/base/terminal.hpp"
#include "yoke/figures.hpp"

namespace yoke::cli {
namespace {

std::string duration_text(double seconds) { return time_text(seconds, charts::Digits::report); }

std::string share_line(std::string_view side, std::uint64_t tasks, std::uint64_t total,
                       const std::string& who) {
  const double share = total == 0 ? 0 : static_cast<double>(tasks) / static_cast<double>(total);
  return fmt::format("{:<5} {:5.1f}%  {} of {} tasks, {}\n", side, 100 * share, tasks, total, who);
}

std::string share_lines(const Report& report) {
  std::string lines = share_line(
      "CPU", report.tasks.cpu, report.tasks.total,
      fmt::format("{} worker{}", report.cpu_workers, report.cpu_workers == 1 ? "" : "s"));
  for (const GpuReport& gpu : report.gpus) {
    const std::string how =
        gpu.failure.empty() ? fmt::format("{} launch", name(gpu.launch)) : "failed: " + gpu.failure;
    lines += share_line("GPU", gpu.tasks, report.tasks.total, gpu.name + ", " + how);
  }
  if (report.gpus.empty()) lines += "GPU   none took part\n";
  return lines;
}

std::string time_line(const Outcome& outcome) {
  const double seconds = charts::median(outcome.seconds);
  const Report& report = outcome.typical;
  std::string line = "time  " + duration_text(seconds);
  if (outcome.seconds.size() > 1) {
    line +=
        fmt::format(" (median of {}, from {} to {})", outcome.seconds.size(),
                    duration_text(outcome.seconds.front()), duration_text(outcome.seconds.back()));
  }
  if (seconds > 0) {
    const double rate = static_cast<double>(report.bytes) / seconds / 1e9;
    line += fmt::format(", {:.{}f} GB/s", rate, rate < 1 ? 4 : 2);
  }
  return line + fmt::format(", policy {}, {}{}\n", name(report.policy), outcome.memory,
                            outcome.memory == "streamed" ? "" : " memory");
}

std::string decision_lines(const Decision& decision) {
  std::string lines = fmt::format("\nchose {}: {}\n", name(decision.choice), decision.reason);
  for (const Choice choice : all_choices) {
    const auto [seconds, measured] = decision.forecast(choice);
    if (seconds == 0) continue;
    lines += fmt::format("  {:>10}  expected of {}, from {}\n", duration_text(seconds),
                         name(choice), measured ? "earlier runs" : "the costs");
  }
  const Costs& costs = decision.costs;
  for (const auto& [seconds, what] : {std::pair{costs.cpu_task, "a task on a CPU worker"},
                                      {costs.gpu_task, "a task on a GPU"},
                                      {costs.staging_task, "staging a task for a GPU"},
                                      {costs.latency, "bringing the GPUs in"}}) {
    if (seconds > 0)
      lines += fmt::format("  {:>10}  the cost of {}\n", duration_text(seconds), what);
  }
  return lines;
}

Json decision_json(const Decision& decision) {
  Json forecasts = Json::object();
  for (const Choice choice : all_choices) {
    const auto [seconds, measured] = decision.forecast(choice);
    if (seconds == 0) continue;
    forecasts[std::string(name(choice))] = {{"seconds", seconds}, {"measured", measured}};
  }
  return {{"choice", name(decision.choice)},
          {"reason", decision.reason},
          {"forecasts", std::move(forecasts)},
          {"costs", Json{{"cpu_task", decision.costs.cpu_task},
                         {"gpu_task", decision.costs.gpu_task},
                         {"staging_task", decision.costs.staging_task},
                         {"latency", decision.costs.latency}}}};
}

Json gpus_json(const Report& report) {
  Json gpus = Json::array();
  for (const GpuReport& gpu : report.gpus) {
    gpus.push_back({{"name", gpu.name},
                    {"launch", name(gpu.launch)},
                    {"blocks", gpu.blocks},
                    {"tasks", gpu.tasks}});
    if (!gpu.failure.empty()) gpus.back()["failure"] = gpu.failure;
  }
  return gpus;
}

using Put = std::function<void(std::string_view)>;

std::string text_of(Json json) {
  std::string line = json_line(std::move(json));
  line.pop_back();
  return line;
}

/// The members of an object or an array, without its brackets.
std::string members_of(Json json) {
  const std::string text = text_of(std::move(json));
  return text.substr(1, text.size() - 2);
}

void write_list(View numbers, const Put& put) {
  constexpr std::uint64_t batch = 1 << 12;
  put("[");
  for (std::uint64_t first = 0; first < numbers.size; first += batch) {
    Json some = dispatch(numbers.dtype, [&]<class T>(T) -> Json {
      const auto values = numbers.as<T>().subspan(first, std::min(batch, numbers.size - first));
      return Json::array_t(values.begin(), values.end());
    });
    if (first != 0) put(",");
    put(members_of(std::move(some)));
  }
  put("]");
}

void write_value(const auto& value, std::uint64_t /*lists*/, const Put& put) {
  put(text_of(value));
}

void write_value(View numbers, std::uint64_t lists, const Put& put) {
  if (lists == 0) return write_list(numbers, put);
  for (std::uint64_t list = 0; list < lists; ++list) {
    put(list == 0 ? "[" : ",");
    write_list(io::slice(numbers, list * (numbers.size / lists), numbers.size / lists), put);
  }
  put("]");
}

void write_value(const std::vector<long double>& numbers, std::uint64_t lists, const Put& put) {
  const std::size_t each = numbers.size() / std::max<std::uint64_t>(lists, 1);
  put(lists == 0 ? "[" : "[[");
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    if (at != 0) put(at % each == 0 ? "],[" : ",");
    const long double number = numbers[at];
    const bool whole = number == std::trunc(number) && std::abs(number) <= 0x1p64L;
    put(whole ? fmt::format("{:.0f}", number) : text_of(static_cast<double>(number)));
  }
  put(lists == 0 ? "]" : "]]");
}

}  // namespace

std::string for_people(const Outcome& outcome) {
  std::string text = outcome.command;
  const char* joint = " of ";
  for (const std::string& input : outcome.inputs) {
    text += std::exchange(joint, " and ") + shown(input);
  }
  text += "\n\n" + outcome.result.text;
  if (!text.ends_with('\n')) text += '\n';
  text += '\n' + share_lines(outcome.typical) + time_line(outcome);
  if (outcome.verified) text += "The result matches the reference.\n";
  if (outcome.explained) text += decision_lines(outcome.typical.decision);
  return text + outcome.more_text;
}

Json tasks_json(const TaskCounts& tasks) {
  return {{"total", tasks.total}, {"cpu", tasks.cpu}, {"gpu", tasks.gpu}};
}

void write_json(const Outcome& outcome, const Put& put) {
  const Report& report = outcome.typical;
  Json json =
      Json{{"workload", outcome.command},
           {"inputs", outcome.inputs},
           {"device", report.device},
           {"policy", name(report.policy)},
           {"memory", outcome.memory},
           {"reps", outcome.seconds.size()},
           {"seconds", charts::median(outcome.seconds)},
           {"min_seconds", outcome.seconds.front()},
           {"max_seconds", outcome.seconds.back()},
           {"bytes", report.bytes},
           {"tasks", tasks_json(report.tasks)},
           {"link", Json{{"to_gpu", report.link.to_gpu}, {"from_gpu", report.link.from_gpu}}},
           {"cpu_workers", report.cpu_workers},
           {"gpus", gpus_json(report)},
           {"verified", outcome.verified}};
  put(fmt::format(R"({{{},"result":{{)", members_of(std::move(json))));
  const char* joint = "";
  for (const plugin::Field& field : outcome.result.fields) {
    put(fmt::format("{}{}:", std::exchange(joint, ","), text_of(field.name)));
    std::visit([&](const auto& value) { write_value(value, field.lists, put); }, field.value);
  }
  Json rest = outcome.more_json;
  if (outcome.explained) rest["decision"] = decision_json(report.decision);
  put(fmt::format("}}{}{}}}\n", rest.empty() ? "" : ",", members_of(rest)));
}

}  // namespace yoke::cli
