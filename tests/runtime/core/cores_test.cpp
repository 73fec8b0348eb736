#include "base/cores.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <map>

namespace yoke::detail {
namespace {

std::optional<unsigned> quota_among(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "yoke-cgroup-" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const std::optional<unsigned> quota = cgroup_quota(root);
  std::filesystem::remove_all(root);
  return quota;
}

TEST(CgroupQuota, IsTheTightestOfTheGroupAndItsParents) {
  EXPECT_EQ(quota_among({{"proc/self/cgroup", "0::/pod/job"},
                         {"sys/fs/cgroup/pod/job/cpu.max", "max 100000"},
                         {"sys/fs/cgroup/pod/cpu.max", "250000 100000"},
                         {"sys/fs/cgroup/cpu.max", "800000 100000"}}),
            3);
}

TEST(CgroupQuota, IsFoundInAVersion1ContainerThatSeesOnlyItsOwnGroup) {
  EXPECT_EQ(quota_among({{"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f"},
                         {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "20000"},
                         {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            1);
}

TEST(CgroupQuota, IsAbsentWhereNoneIsSet) {
  EXPECT_EQ(quota_among({}), std::nullopt);
  EXPECT_EQ(quota_among({{"proc/self/cgroup", "1:cpu:/\n0::/"},
                         {"sys/fs/cgroup/cpu.max", "max 100000"},
                         {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1"},
                         {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}}),
            std::nullopt);
}

}  // namespace
}  // namespace yoke::detail
