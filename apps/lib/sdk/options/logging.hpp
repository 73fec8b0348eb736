// Makes loggers, and keeps spdlog, which is slow to compile, to one file.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "yoke/options.hpp"

namespace yoke::cli {

/// From the most talkative to "off".
std::vector<std::string> log_levels();

std::shared_ptr<spdlog::logger> stderr_logger(const std::string& level);

void warn(spdlog::logger& logger, const std::string& message);

}  // namespace yoke::cli
