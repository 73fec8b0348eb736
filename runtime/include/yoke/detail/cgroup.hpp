// Finds the cgroups whose limits hold for this process.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace yoke::detail {

/// The folders of the process's cgroup and of all its parents, for a `controller` such as "cpu", in
/// version 1 and version 2. Some may not exist, as in a container that sees only its own group.
/// /proc and /sys are looked for under `root`.
std::vector<std::filesystem::path> cgroup_folders(const std::string& controller,
                                                  const std::filesystem::path& root);

}  // namespace yoke::detail
