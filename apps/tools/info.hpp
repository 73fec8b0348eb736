#pragma once

#include "framework/options/common_options.hpp"
#include "framework/run/reply.hpp"

namespace yoke::cli {

inline constexpr const char* info_summary = "The CPU, the GPUs and what the link supports";

Reply run_info(const CommonOptions& options);

}  // namespace yoke::cli
