#include "toolkits.hpp"

#include <algorithm>
#include <filesystem>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/compatibility.hpp>
#include <cufault/model/gpu.hpp>

namespace cufault::doctor {
namespace {

bool builds_for(const Nvcc& nvcc, const VisibleGpu& gpu) {
  return nvcc.capabilities.empty() || std::ranges::any_of(nvcc.capabilities, [&](int capability) {
           return cubin_fits(capability, gpu.capability);
         });
}

}  // namespace

bool is_too_new(int version, const Facts& facts) {
  const int driver = facts.driver.driver_version;
  return driver != 0 && is_beyond_driver(version, driver);
}

const Nvcc* first_from(NvccSource source, const Facts& facts) {
  const auto found = std::ranges::find(facts.nvccs, source, &Nvcc::source);
  return found == facts.nvccs.end() ? nullptr : &*found;
}

const Nvcc* default_nvcc(const Facts& facts) {
  for (const NvccSource source : {NvccSource::cudacxx, NvccSource::path, NvccSource::cuda_path}) {
    if (const Nvcc* const nvcc = first_from(source, facts);
        nvcc != nullptr && !nvcc->file.empty()) {
      return nvcc;
    }
  }
  return nullptr;
}

std::string with_version(const std::string& path, int version) {
  return version == 0 ? path : concat(path, " (", cuda_version_text(version), ')');
}

std::string describe(const Nvcc& nvcc) { return with_version(nvcc.path, nvcc.version); }

const VisibleGpu* unsupported_gpu(const Nvcc& nvcc, const Facts& facts) {
  const auto found = std::ranges::find_if(
      facts.driver.gpus, [&](const VisibleGpu& gpu) { return !builds_for(nvcc, gpu); });
  return found == facts.driver.gpus.end() ? nullptr : &*found;
}

const Nvcc* best_nvcc(const Facts& facts, bool on_path) {
  const Nvcc* best = nullptr;
  for (const Nvcc& nvcc : facts.nvccs) {
    const bool suits = !is_too_new(nvcc.version, facts) && unsupported_gpu(nvcc, facts) == nullptr;
    if (suits && (!on_path || nvcc.source == NvccSource::path) &&
        nvcc.version > (best == nullptr ? 0 : best->version)) {
      best = &nvcc;
    }
  }
  return best;
}

Check with_switch_to(const Nvcc& nvcc, Check check) {
  const std::string folder = std::filesystem::path(nvcc.path).parent_path();
  check.remedy =
      concat("Put ", describe(nvcc), " first, and configure existing builds from scratch.");
  check.commands = {concat("export PATH=", shell_command({folder}), ":\"$PATH\"")};
  return check;
}

bool is_named(const Nvcc& nvcc) {
  return nvcc.source != NvccSource::path && nvcc.source != NvccSource::installed;
}

Check lacks_gpu(const Nvcc& nvcc, const VisibleGpu& gpu) {
  return {Status::problem, "lacks_gpu",
          concat(describe(nvcc), " cannot build machine code for the ", gpu.name,
                 ", of compute capability ", capability_text(gpu.capability)),
          concat("It knows ", capability_text(nvcc.capabilities.front()), " to ",
                 capability_text(nvcc.capabilities.back()), '.')};
}

}  // namespace cufault::doctor
