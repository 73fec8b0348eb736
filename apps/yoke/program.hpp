// Finds out which command the user means, and runs it.
#pragma once

#include <stop_token>

#include "framework/options/parser.hpp"
#include "framework/run/reply.hpp"

namespace yoke::cli {

/// `words` are the arguments after the program's name. Bad usage or input is an InvalidArgument.
Reply run_program(const Words& words, const std::stop_token& stop);

}  // namespace yoke::cli
