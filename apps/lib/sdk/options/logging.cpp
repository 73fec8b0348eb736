#include "sdk/options/logging.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace yoke::cli {

std::vector<std::string> log_levels() {
  return {"trace", "debug", "info", "warning", "error", "off"};
}

std::shared_ptr<spdlog::logger> stderr_logger(const std::string& level) {
  auto logger =
      std::make_shared<spdlog::logger>("yoke", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_pattern("%n: %l: %v");
  logger->set_level(spdlog::level::from_str(level));
  return logger;
}

void warn(spdlog::logger& logger, const std::string& message) {
  logger.log(spdlog::level::warn, spdlog::string_view_t(message));
}

}  // namespace yoke::cli
