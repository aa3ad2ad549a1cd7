#pragma once

#include <string>

#include <cufault/diagnose/doctor.hpp>

// Compares toolkits with the driver and the GPUs, for the topics nvcc, runtime and cmake.

namespace cufault::doctor {

bool is_too_new(int version, const Facts& facts);

const Nvcc* first_from(NvccSource source, const Facts& facts);

/// The nvcc that a new CMake build would use.
const Nvcc* default_nvcc(const Facts& facts);

std::string with_version(const std::string& path, int version);

std::string describe(const Nvcc& nvcc);

const VisibleGpu* unsupported_gpu(const Nvcc& nvcc, const Facts& facts);

/// The newest nvcc that supports the driver and the GPUs, on PATH or anywhere.
const Nvcc* best_nvcc(const Facts& facts, bool on_path);

Check with_switch_to(const Nvcc& nvcc, Check check);

bool is_named(const Nvcc& nvcc);

Check lacks_gpu(const Nvcc& nvcc, const VisibleGpu& gpu);

}  // namespace cufault::doctor
