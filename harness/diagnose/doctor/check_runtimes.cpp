#include <algorithm>
#include <string>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/compatibility.hpp>
#include <cufault/diagnose/doctor.hpp>
#include <cufault/model/gpu.hpp>

#include "checks.hpp"
#include "toolkits.hpp"

namespace cufault::doctor {
namespace {

std::string describe(const Runtime& runtime) {
  const std::string version = cuda_version_text(runtime.version);
  switch (runtime.source) {
    case RuntimeSource::loader: return concat(version, " in ", runtime.path);
    case RuntimeSource::python:
      return concat(version, " among Python's packages in ", runtime.path);
    case RuntimeSource::nvcc: return concat(version, " in what ", runtime.path, " builds");
    case RuntimeSource::cufault: break;
  }
  return version + " in cufault's own suites";
}

Check check_runtime(const Runtime& runtime, const std::vector<Runtime>& all, const Facts& facts) {
  const int driver = facts.driver.driver_version;
  const std::string text = describe(runtime);
  if (driver == 0) {
    return facts.driver.gpus.empty()
               ? Check{Status::unknown, "not_compared", text + ", and no driver to compare it with"}
               : Check{Status::incomplete, "no_driver_version",
                       text + ", and the driver does not give its version"};
  }
  if (runtime.version <= driver) {
    return {Status::ok, "supported", text};
  }
  const std::string limit = cuda_version_text(driver);
  if (!is_too_new(runtime.version, facts)) {
    return {Status::note, "newer_minor",
            concat(text, " is newer than the driver's ", limit,
                   ": it runs, but its PTX and the newest calls do not")};
  }
  // Where two major versions are installed, each program loads the one that it was built for.
  const bool has_other = std::ranges::any_of(all, [&](const Runtime& other) {
    return other.source == runtime.source && !is_too_new(other.version, facts);
  });
  const std::string needed = min_driver_text(version_number(major_of(runtime.version)));
  Check check{
      .status = has_other ? Status::note : Status::problem,
      .kind = "too_new",
      .text = concat(text, " does not start on a driver for CUDA up to ", limit),
      .remedy = concat("Upgrade to ", needed, ", or use a toolkit and packages for CUDA ", limit,
                       ". A data-centre GPU can also take NVIDIA's cuda-compat package."),
      .cases = {"init/driver_older_than_runtime"}};
  if (runtime.source == RuntimeSource::cufault) {
    check.status = Status::note;  // The machine is fine, and other programs run.
    check.remedy = concat("To run its cases here, build cufault with CUDA ", major_of(driver), '.');
    check.cases.clear();
  }
  return check;
}

}  // namespace

Checks check_runtimes(const Facts& facts) {
  std::vector<Runtime> runtimes = facts.runtimes;
  if (const Nvcc* const nvcc = default_nvcc(facts); nvcc != nullptr && nvcc->version != 0) {
    runtimes.push_back({RuntimeSource::nvcc, nvcc->version, nvcc->path});
  }
  Checks checks;
  for (const RuntimeSource source : all_values<RuntimeSource>()) {
    for (const Runtime& runtime : runtimes) {
      if (runtime.source == source) {
        checks.push_back(check_runtime(runtime, runtimes, facts));
      }
    }
  }
  if (facts.runtimes_failure) {
    checks.push_back({Status::incomplete, "unanswered",
                      "the process that loaded the runtimes " + *facts.runtimes_failure});
  }
  return checks.empty() ? Checks{{Status::unknown, "none", "none was found"}} : checks;
}

}  // namespace cufault::doctor
