#pragma once

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <memory>

namespace yoke::detail {

/// Logs warnings to stderr.
inline std::shared_ptr<spdlog::logger> default_logger() {
  auto logger =
      std::make_shared<spdlog::logger>("yoke", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_pattern("%n: %l: %v");
  logger->set_level(spdlog::level::warn);
  return logger;
}

}  // namespace yoke::detail
