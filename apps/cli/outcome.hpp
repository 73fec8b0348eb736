// Tells a person, or a program, how a command went.
#pragma once

#include <string>
#include <vector>

#include "yoke/plugin.hpp"

namespace yoke::cli {

struct Outcome {
  std::string command;
  std::vector<std::string> inputs;
  Memory memory = Memory::pageable;
  std::vector<Report> reports;  ///< One for each timed repetition, the fastest first.
  bool verified = false;
  plugin::Result result;
};

std::string for_people(const Outcome& outcome);
std::string as_json(const Outcome& outcome);

/// Such as "1.25 ms".
std::string duration_text(double seconds);

}  // namespace yoke::cli
