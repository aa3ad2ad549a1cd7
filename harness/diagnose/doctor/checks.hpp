#pragma once

#include <optional>
#include <vector>

#include <cufault/diagnose/doctor.hpp>

// Each topic has a function that returns at least one check. examine() sets the checks' topic,
// and adds the advice that is the same for every check of a kind.

namespace cufault::doctor {

using Checks = std::vector<Check>;

Checks check_gpus(const Facts& facts);
Checks check_driver(const Facts& facts);
Checks check_libcuda(const Facts& facts);
Checks check_runtimes(const Facts& facts);
Checks check_nvcc(const Facts& facts);
Checks check_caches(const Facts& facts);
Checks check_mps(const Facts& facts);
Checks check_mig(const Facts& facts);
Checks check_peers(const Facts& facts);
Checks check_xids(const Facts& facts, Seconds recent);

/// Returns a check if CUDA_VISIBLE_DEVICES is why the driver failed.
std::optional<Check> check_device_list(const Facts& facts);

/// Fills in the error table's cause, remedy and cases where the check has none.
Check explained_by(int error, Check check);

/// As explained_by(), from the Xid table.
Check explained_by_xid(int xid, Check check);

}  // namespace cufault::doctor
