#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace solvent::cpu {

/// The cores' worth of time, rounded up, that the tightest of the process's control groups and
/// their parents allows; nothing if there is no limit. It reads /proc and /sys under `root`.
std::optional<std::int64_t> cpu_quota(const std::string& root = "");

}  // namespace solvent::cpu
