#include "backends/cpu/cpu_quota.hpp"

#include <algorithm>
#include <fstream>

namespace solvent::cpu {
namespace {

/// Without a limit, version 2 has "max" for the quota, and version 1 has -1.
std::optional<std::int64_t> quota_of(const std::string& group) {
  std::int64_t quota = 0, period = 0;
  if (!(std::ifstream(group + "/cpu.max") >> quota >> period)) {
    std::ifstream(group + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(group + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return (quota + period - 1) / period;
}

}  // namespace

std::optional<std::int64_t> cpu_quota(const std::string& root) {
  std::optional<std::int64_t> tightest;
  // In a container the mount may begin at the group itself, so its parents' paths count too.
  const auto consider = [&](const std::string& mount, std::string path) {
    for (;; path.erase(path.rfind('/'))) {
      if (const auto quota = quota_of(mount + path)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (!path.starts_with('/')) return;
    }
  };
  const std::string mounts = root + "/sys/fs/cgroup";
  consider(mounts, "");
  // Each line is "number:controllers:path", with no controllers in version 2.
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (controllers.empty()) consider(mounts, path);
    if (("," + controllers + ",").find(",cpu,") != std::string::npos)
      consider(mounts + "/cpu", path);
  }
  return tightest;
}

}  // namespace solvent::cpu
