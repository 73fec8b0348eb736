// `yoke chai`: the benchmarks of the Chai suite, with its flags and its output.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "sdk/options/parser.hpp"
#include "sdk/run/reply.hpp"
#include "yoke/pad.hpp"

namespace yoke::cli {

/// `words` follow "chai".
Reply run_chai(const Words& words, const std::stop_token& stop);

/// The same benchmarks for a study, each with only the flags that shape its job.
/// Without Chai's placement, every stage and round follows the policy.
std::vector<plugin::Command> chai_commands(bool as_chai_places);

/// Where `padded` differs from the seeded matrix with zeros after each row; empty if nowhere.
std::string chai_pad_mismatch(View padded, const PadOptions& matrix);

}  // namespace yoke::cli
