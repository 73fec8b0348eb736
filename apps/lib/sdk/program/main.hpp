// What every program does around its own work: signals, printing, and the exit status.
#pragma once

#include <functional>
#include <stop_token>

#include "sdk/base/words.hpp"
#include "sdk/run/reply.hpp"

namespace yoke::cli {

/// `words` are the arguments after the program's name. Bad usage or input is an InvalidArgument.
using Program = Reply (*)(const Words& words, const std::stop_token& stop);

struct Failure {
  int status = 0;  ///< For the exit; 0 if nothing failed.
  std::string cause{};
  bool is_log = false;  ///< The cause is a compiler's output, whose lines are to be kept.
};

/// Calls `step`, and says what it threw.
Failure attempt(const std::function<void()>& step);

/// Prints the reply, or what `work` throws, and gives the exit status.
int answer(const std::function<Reply()>& work, const std::stop_token& stop = {});

/// The same, with the signals and limits that a run needs.
int run_main(int argc, char** argv, Program program);

}  // namespace yoke::cli
