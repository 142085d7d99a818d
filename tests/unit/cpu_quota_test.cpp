#include "backends/cpu/cpu_quota.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace solvent::unit {
namespace {

class CpuQuota : public testing::Test {
 protected:
  ~CpuQuota() override { std::filesystem::remove_all(root_); }

  void write(const std::string& file, const char* text) const {
    std::filesystem::create_directories(std::filesystem::path(root_ + file).parent_path());
    std::ofstream(root_ + file) << text;
  }
  std::optional<std::int64_t> quota() const { return cpu::cpu_quota(root_); }

 private:
  std::string root_ = testing::TempDir() + "solvent-quota-" + std::to_string(getpid());
};

TEST_F(CpuQuota, TakesTheTightestOfAGroupAndItsParents) {
  write("/proc/self/cgroup", "0::/jobs/ours\n");
  write("/sys/fs/cgroup/jobs/ours/cpu.max", "max 100000\n");
  EXPECT_EQ(quota(), std::nullopt);
  write("/sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(quota(), 8);
  write("/sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  EXPECT_EQ(quota(), 3);
}

TEST_F(CpuQuota, ReadsVersionOne) {
  write("/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/container/ours\n");
  write("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(quota(), std::nullopt);
  write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(quota(), 2);
}

}  // namespace
}  // namespace solvent::unit
