// Tells a person, or a program, how a command went.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sdk/base/words.hpp"
#include "sdk/run/json.hpp"
#include "yoke/plugin.hpp"

namespace yoke::cli {

struct Outcome {
  std::string command;
  std::vector<std::string> inputs;
  std::string_view memory;      ///< The name of a Memory, or "streamed".
  std::vector<double> seconds;  ///< Of each timed repetition, the fastest first.
  Report typical;               ///< The repetition whose shares of the tasks are reported.
  bool verified = false;
  plugin::Result result;
  bool explained = false;
  /// What a program adds of its own: lines, and the keys of an object.
  std::string more_text{};
  Json more_json = Json::object();
};

std::string for_people(const Outcome& outcome);
/// One line, in pieces, since a result may have millions of numbers.
void write_json(const Outcome& outcome, const std::function<void(std::string_view)>& put);
Json tasks_json(const TaskCounts& tasks);

}  // namespace yoke::cli
