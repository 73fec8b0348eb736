// Reads yoke-mpi's command line, which is that of `yoke hist` or `yoke reduce`.
#pragma once

#include <cstdint>
#include <stop_token>
#include <string>

#include "framework/options/common_options.hpp"

namespace yoke::mpi {

struct Request {
  /// If it is not empty, it is all that the user asked for.
  std::string help{};
  plugin::Command command{};
  plugin::Arguments arguments{};
  cli::CommonOptions options{};
  std::uint64_t shard_size = 0;
};

/// Throws InvalidArgument for bad usage.
Request read_request(const cli::Words& words, const std::stop_token& stop);

}  // namespace yoke::mpi
