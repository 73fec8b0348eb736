// How much memory an array may take.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "yoke/io.hpp"

namespace yoke::io {

/// How much of a machine's `memory` and `swap` this process's cgroups let it use. /proc and /sys
/// are looked for under `root`.
std::uint64_t memory_limit(std::uint64_t memory, std::uint64_t swap,
                           const std::filesystem::path& root);

/// The machine's memory and swap, or a lower limit on the process or its container.
std::uint64_t usable_memory();

/// Throws InvalidArgument, naming `what`, if `bytes` is more than that.
void require_memory(std::uint64_t bytes, const std::string& what);

}  // namespace yoke::io
