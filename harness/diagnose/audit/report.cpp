#include <algorithm>

#include <fmt/core.h>

#include <cufault/base/names.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit.hpp>
#include <cufault/diagnose/compatibility.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/model/details.hpp>
#include <cufault/model/gpu.hpp>
#include <cufault/record/json_writing.hpp>

#include "../prose.hpp"

namespace cufault::audit {
namespace {

/// CUDA 13 builds for nothing older.
constexpr int oldest_of_cuda_13 = 75;

std::vector<std::string> architecture_names(const std::set<Architecture>& targets) {
  std::vector<std::string> names(targets.size());
  std::ranges::transform(targets, names.begin(), architecture_name);
  return names;
}

std::string listed(const std::set<Architecture>& targets) {
  return join(architecture_names(targets), ", ");
}

/// "it has", or "2 of 7 fatbins have".
std::string subject_of(const FatbinGroup& group, const Binary& binary) {
  return group.fatbins == binary.fatbins ? "it has"
                                         : concat(group.fatbins, " of ", binary.fatbins,
                                                  " fatbins ", group.fatbins == 1 ? "has" : "have");
}

bool has_load_error(const Binary& binary, LoadError load_error) {
  return std::ranges::count(binary.groups, load_error, &FatbinGroup::load_error) > 0;
}

/// The CUDA version that a driver needs to fix all "too new" errors, or 0 if there are none.
int cuda_needed(const Binary& binary) {
  int cuda = 0;
  for (const FatbinGroup& group : binary.groups) {
    if (group.load_error == LoadError::runtime_too_new ||
        group.load_error == LoadError::cubin_too_new) {
      cuda = std::max(cuda, version_number(binary.cuda_major));
    } else if (group.load_error == LoadError::ptx_too_new && binary.waiver == Waiver::none) {
      cuda = std::max(cuda, cuda_for_ptx(group.ptx_version));
    }
  }
  return cuda;
}

/// Only PTX is bound to the driver's minor version.
std::string how_to_match_driver(const Binary& binary, int driver) {
  return concat("use ", min_driver_text(cuda_needed(binary)),
                ", or build with an older toolkit, CUDA ",
                has_load_error(binary, LoadError::ptx_too_new) ? cuda_version_text(driver)
                                                               : concat(major_of(driver)));
}

std::string toolkit_for_rebuild(const Binary& binary, const Platform& platform) {
  const int first_cuda = first_cuda_for(platform.capability).value_or(0);
  const int driver = platform.driver.value_or(0);
  if (has_load_error(binary, LoadError::ptx_too_new) &&
      is_beyond_driver(cuda_needed(binary), driver)) {
    return concat(" and CUDA ", major_of(driver));
  }
  if (platform.capability < oldest_of_cuda_13 && binary.cuda_major >= 13) {
    return " and a toolkit older than CUDA 13";
  }
  if (binary.cuda_major != 0 && first_cuda > version_number(binary.cuda_major)) {
    return concat(" and CUDA ", cuda_version_text(first_cuda), " or later");
  }
  return "";
}

std::string how_to_rebuild(const std::string& architectures, const Binary& binary,
                           const Platform& platform) {
  const bool is_bare = binary.kind == FileKind::cubin || binary.kind == FileKind::ptx;
  const std::string flags = is_bare
                                ? concat("-cubin -arch=sm_", platform.capability)
                                : shell_command({"-DCMAKE_CUDA_ARCHITECTURES=" + architectures});
  const bool replaces_ptx =
      binary.kind == FileKind::ptx || has_load_error(binary, LoadError::ptx_too_new);
  return concat(binary.runs == Runs::jit ? "to avoid JIT compilation, " : "",
                replaces_ptx ? "build a cubin" : "rebuild", " with ", flags,
                toolkit_for_rebuild(binary, platform));
}

std::string case_without_image(const FatbinGroup& group, const Platform& platform) {
  const auto fits_gpu = [&](const Architecture& target) {
    return fits(target, platform.capability);
  };
  const auto is_newer_ptx = [&](const Architecture& target) {
    return target.kind == ImageKind::ptx && target.capability > platform.capability;
  };
  if (std::ranges::any_of(group.targets, fits_gpu)) {
    return "architecture/cubin_with_jit_forced";
  }
  return std::ranges::any_of(group.targets, is_newer_ptx)
             ? "architecture/ptx_for_newer_gpu"
             : "architecture/cubin_of_another_generation";
}

/// A remedy other than a different driver, toolkit or list of architectures.
std::optional<std::string> other_remedy(const FatbinGroup& group) {
  if (group.load_error == LoadError::jit_off) {
    return "to run the PTX, unset CUDA_DISABLE_PTX_JIT";
  }
  const auto is_specific = [](const Architecture& target) {
    return target.suffix != ArchSuffix::none;
  };
  if ((group.load_error == LoadError::no_image ||
       group.load_error == LoadError::wrong_ptx_target) &&
      std::ranges::all_of(group.targets, is_specific)) {
    return "code for `a` and `f` targets may use instructions that this GPU lacks, and need "
           "another code path";
  }
  return std::nullopt;
}

/// Why the group's fatbins do not run natively.
std::string cause_of(const FatbinGroup& group, const Binary& binary, const Platform& platform) {
  const std::string subject = subject_of(group, binary);
  const std::string driver =
      ", and the driver supports CUDA " + cuda_version_text(platform.driver.value_or(0));
  if (!group.load_error) {
    return concat(subject, ' ', listed(group.chosen), " for the driver to compile");
  }
  switch (*group.load_error) {
    case LoadError::runtime_too_new:
      return concat("it needs the runtime of CUDA ", binary.cuda_major, driver);
    case LoadError::cubin_too_new:
      return concat("it was built by CUDA ", binary.cuda_major, driver);
    case LoadError::ptx_too_new:
      return concat(subject, " no cubin to run, and ", listed(group.chosen), " is PTX ",
                    cuda_version_text(group.ptx_version), ", which is newer than the driver");
    case LoadError::jit_off:
      return concat(subject, " no cubin to run, and CUDA_DISABLE_PTX_JIT=1 rules out ",
                    listed(group.chosen));
    case LoadError::no_image:
    case LoadError::wrong_ptx_target: break;
  }
  return concat(subject, " only ", listed(group.targets),
                platform.jit_forced ? ", and CUDA_FORCE_PTX_JIT=1 rules out every cubin" : "");
}

/// What would make the file run, or avoid JIT compilation.
std::vector<std::string> remedies_for(const Binary& binary, const Platform& platform) {
  std::vector<std::string> remedies;
  if (platform.driver && cuda_needed(binary) != 0) {
    remedies.push_back(how_to_match_driver(binary, *platform.driver));
  }
  if (binary.cmake_architectures) {
    remedies.push_back(how_to_rebuild(*binary.cmake_architectures, binary, platform));
  }
  for (const FatbinGroup& group : binary.groups) {
    if (const auto remedy = other_remedy(group); remedy && binary.waiver == Waiver::none) {
      remedies.push_back(*remedy);
    }
  }
  return remedies;
}

/// The catalogue's cases that fail for the same reason, and not just with the same error.
std::vector<std::string> cases_for(const FatbinGroup& group, const Platform& platform) {
  if (!group.load_error) {
    return {};
  }
  switch (*group.load_error) {
    case LoadError::runtime_too_new: return {"init/driver_older_than_runtime"};
    case LoadError::no_image: return {case_without_image(group, platform)};
    case LoadError::wrong_ptx_target: return {"architecture/a_target_of_another_gpu"};
    case LoadError::ptx_too_new: return {"architecture/ptx_newer_than_driver"};
    case LoadError::jit_off: return {"architecture/ptx_with_jit_disabled"};
    case LoadError::cubin_too_new: break;
  }
  return {};
}

constexpr std::size_t label_width = 9;
constexpr std::size_t prose_width = 79;  // 100 columns, less the two labels.

std::string line(std::string_view label, const std::string& text) {
  return fmt::format("{:<{}}{}\n", label, label_width, one_line(text));
}

std::string heading(const Platform& platform) {
  std::string text =
      concat("For sm_", platform.capability,
             platform.gpu_name.empty() ? "" : " (" + one_line(platform.gpu_name) + ")",
             platform.driver ? " and a driver of CUDA " + cuda_version_text(*platform.driver)
                             : " and a driver that is new enough (--driver checks that)",
             platform.jit_disabled ? ", under CUDA_DISABLE_PTX_JIT=1" : "",
             platform.jit_forced ? ", under CUDA_FORCE_PTX_JIT=1" : "", '\n');
  for (const std::string& warning : platform.warnings) {
    text += as_paragraph("Warning: " + warning, 100) + '\n';
  }
  return text;
}

/// Only some of a group's names are known.
std::string some_of(const std::vector<std::string>& names) {
  return names.empty() ? "" : as_paragraph("including " + first_few(names, 4), prose_width);
}

std::vector<Detail> group_rows(const FatbinGroup& group, const Binary& binary,
                               const Platform& platform) {
  const std::string cause = as_paragraph(cause_of(group, binary, platform), prose_width);
  if (!group.load_error) {
    return {{"cause", group.runs == Runs::jit ? cause : ""}};
  }
  if (binary.waiver == Waiver::nvidia_library) {
    return {{"partial", concat(group.fatbins, " of ", count_of(binary.fatbins, "fatbin"),
                               " cannot run here, as is usual in NVIDIA's libraries")}};
  }
  const int error = static_cast<int>(*group.load_error);
  return {{binary.partial ? "partial" : "error", concat(error_name(error), " (", error, ')')},
          {"cause", cause},
          {"kernels", some_of(group.kernels)},
          {"from", some_of(group.sources)}};
}

std::string binary_text(const Binary& binary, const Platform& platform) {
  std::vector<Detail> rows;
  for (const FatbinGroup& group : binary.groups) {
    std::ranges::move(group_rows(group, binary, platform), std::back_inserter(rows));
  }
  for (const std::string& remedy : remedies_for(binary, platform)) {
    rows.push_back({"remedy", as_paragraph(remedy, prose_width)});
  }
  if (binary.runs == Runs::no) {
    rows.push_back({"reproduce", commands_to_run(cases_for(binary.groups.front(), platform))});
  }
  return line(name_of(binary.runs), binary.path) + format_details(rows, label_width);
}

std::string summary(const Audit& audit) {
  const std::string unread =
      audit.unread.empty() ? "" : concat("; ", audit.unread.size(), " could not be read");
  const std::string end = concat(
      unread, audit.has_unchecked_code ? "; a skipped file may hold code that was not checked" : "",
      '\n');
  if (audit.binaries.empty()) {
    const std::size_t read = audit.files - audit.unread.size();
    return read == 0 && !unread.empty()
               ? concat("Nothing was judged: ", count_of(audit.files, "file"),
                        " could not be read\n")
               : concat("Nothing was judged: ", count_of(read, "file"),
                        " had no kernel for a driver to load", end);
  }
  const auto count = [&](Runs runs) {
    return std::ranges::count(audit.binaries, runs, &Binary::runs);
  };
  return concat(count(Runs::native), " native, ", count(Runs::jit), " by JIT, ", count(Runs::no),
                " will not run, of ", count_of(audit.files, "file"), end);
}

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
      problems.push_back({{"error", error_name(static_cast<int>(*group.load_error))},
                          {"code", static_cast<int>(*group.load_error)},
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
          {"error", binary.runs == Runs::no ? problems.front().at("error") : Json()},
          {"cmake_cuda_architectures", or_null(binary.cmake_architectures)},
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

std::string audit_text(const Audit& audit) {
  std::string body;
  for (const Binary& binary : audit.binaries) {
    body += binary_text(binary, audit.platform);
  }
  for (const auto& [path, reason] : audit.skipped) {
    body += line("skipped", concat(path, ": ", reason));
  }
  for (const auto& [path, reason] : audit.unread) {
    body += line("unread", concat(path, ": ", reason));
  }
  return concat(heading(audit.platform), '\n', body, body.empty() ? "" : "\n", summary(audit));
}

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
