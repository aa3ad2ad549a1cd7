#include <cstddef>
#include <string>

#include <cufault/base/names.hpp>
#include <cufault/diagnose/audit.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/model/gpu.hpp>
#include <cufault/record/json_writing.hpp>

#include "messages.hpp"

namespace cufault::audit {
namespace {

Json platform_json(const Platform& platform) {
  return {{"gpu", text_or_null(platform.gpu_name)},
          {"compute_capability", capability_text(platform.capability)},
          {"driver_api", platform.driver ? Json(cuda_version_text(*platform.driver)) : Json()},
          {"jit_disabled", platform.jit_disabled},
          {"jit_forced", platform.jit_forced}};
}

Json problems_json(const Binary& binary, const Platform& platform) {
  Json problems = Json::array();
  for (const FatbinGroup& group : binary.groups) {
    if (group.load_error) {
      problems.push_back({{"error", error_name(error_code_of(*group.load_error))},
                          {"code", error_code_of(*group.load_error)},
                          {"cause", cause_of(group, binary, platform)},
                          {"fatbins", group.fatbins},
                          {"kernels", group.kernels},
                          {"sources", group.sources},
                          {"cases", cases_for(group, platform)}});
    }
  }
  return problems;
}

Json fatbins_json(const Binary& binary) {
  std::size_t native = 0;
  std::size_t jit = 0;
  for (const FatbinGroup& group : binary.groups) {
    native += group.runs == Runs::native ? group.fatbins : 0;
    jit += group.runs == Runs::jit ? group.fatbins : 0;
  }
  return {{"native", native}, {"jit", jit}, {"no", binary.fatbins - native - jit}};
}

Json binary_json(const Binary& binary, const Platform& platform) {
  const Json problems = problems_json(binary, platform);
  return {{"path", binary.path},
          {"runs", name_of(binary.runs)},
          {"partial", binary.partial},
          {"alternative", or_null(binary.alternative)},
          {"error", binary.runs == Runs::no ? problems.front().at("error") : Json()},
          {"cmake_cuda_architectures",
           binary.rebuild ? Json(binary.rebuild->cmake_architectures) : Json()},
          {"remedies", remedies_for(binary, platform)},
          {"images", architecture_names(binary.targets)},
          {"cuda_major", binary.cuda_major != 0 ? Json(binary.cuda_major) : Json()},
          {"fatbins", fatbins_json(binary)},
          {"problems", problems}};
}

Json skipped_json(const SkippedFile& file) {
  return {{"path", file.path}, {"reason", file.reason}};
}

}  // namespace

std::string audit_json(const Audit& audit) {
  const auto convert = [&](const Binary& binary) { return binary_json(binary, audit.platform); };
  return dump({{"format", "cufault-audit"},
               {"version", 1},
               {"exit_code", exit_code_of(audit)},
               {"platform", platform_json(audit.platform)},
               {"warnings", audit.platform.warnings},
               {"files", audit.files},
               {"binaries", array_of(audit.binaries, convert)},
               {"skipped", array_of(audit.skipped, skipped_json)},
               {"unread", array_of(audit.unread, skipped_json)}});
}

}  // namespace cufault::audit
