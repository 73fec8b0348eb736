#pragma once

#include "sdk/options/common_options.hpp"
#include "sdk/run/reply.hpp"

namespace yoke::cli {

inline constexpr const char* info_summary = "The CPU, the GPUs and what the link supports";

Reply run_info(const CommonOptions& options);

}  // namespace yoke::cli
