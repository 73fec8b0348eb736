#pragma once

#include "cli/common_options.hpp"
#include "cli/reply.hpp"

namespace yoke::cli {

inline constexpr const char* info_summary = "The CPU, the GPUs and what the link supports";

Reply run_info(const CommonOptions& options);

}  // namespace yoke::cli
