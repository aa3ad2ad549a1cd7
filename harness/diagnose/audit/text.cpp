#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include <cufault/base/names.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/model/details.hpp>
#include <cufault/model/gpu.hpp>

#include "../prose.hpp"
#include "messages.hpp"

namespace cufault::audit {
namespace {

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
  const int error = error_code_of(*group.load_error);
  return {{binary.partial ? "partial" : "error", concat(error_name(error), " (", error, ')')},
          {"cause", cause},
          {"kernels", some_of(group.kernels)},
          {"from", some_of(group.sources)}};
}

std::string binary_text(const Binary& binary, const Platform& platform) {
  if (binary.alternative) {
    const std::string cause = cause_of(binary.groups.front(), binary, platform);
    return line("variant", binary.path) +
           format_details({{"cause", as_paragraph(cause, prose_width)},
                           {"instead", one_line(*binary.alternative)}},
                          label_width);
  }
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
  const auto failing = std::ranges::count_if(audit.binaries, fails);
  const auto variants = static_cast<std::size_t>(count(Runs::no) - failing);
  return concat(count(Runs::native), " native, ", count(Runs::jit), " by JIT, ", failing,
                " will not run, ",
                variants == 0 ? "" : count_of(variants, "variant") + " for another CUDA, ", "of ",
                count_of(audit.files, "file"), end);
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

}  // namespace cufault::audit
