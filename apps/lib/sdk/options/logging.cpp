#include "sdk/options/logging.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <mutex>

#include "sdk/base/terminal.hpp"

namespace yoke::cli {
namespace {

class StderrSink final : public spdlog::sinks::base_sink<std::mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    const auto level = spdlog::level::to_string_view(message.level);
    print_err(complaint(std::string(level.data(), level.size())
                            .append(": ")
                            .append(message.payload.data(), message.payload.size())));
  }
  void flush_() override {}
};

}  // namespace

std::vector<std::string> log_levels() {
  return {"trace", "debug", "info", "warning", "error", "off"};
}

std::shared_ptr<spdlog::logger> stderr_logger(const std::string& level) {
  auto logger = std::make_shared<spdlog::logger>("yoke", std::make_shared<StderrSink>());
  logger->set_level(spdlog::level::from_str(level));
  return logger;
}

void warn(spdlog::logger& logger, const std::string& message) {
  logger.log(spdlog::level::warn, spdlog::string_view_t(message));
}

}  // namespace yoke::cli
