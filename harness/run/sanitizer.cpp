#include <algorithm>
#include <stdexcept>

#include <cufault/base/text.hpp>
#include <cufault/run/sanitizer_xml.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/input_file.hpp>
#include <cufault/system/scratch_folder.hpp>
#include <cufault/system/toolkit.hpp>

#include "detectors.hpp"

namespace cufault {
namespace {

namespace fs = std::filesystem;

/// "2025.3.1.0".
std::optional<std::string> version_of(const std::string& program, const StopFlag& stop) {
  OutputDigester output;
  run_process({.arguments = {program, "--version"},
               .environment = own_environment(),
               .timeout = default_timeout,
               .on_output = [&](std::string_view bytes) { output.feed(bytes); }},
              stop);
  for (const std::string& line : split(std::move(output).finish().tail, '\n')) {
    if (const auto words = split(line, ' '); words.size() > 1 && words.front() == "Version") {
      return words[1];
    }
  }
  return std::nullopt;
}

std::vector<std::string> command_for(const std::string& program, Tool tool) {
  // Each parallel process needs a connection, and the default is ten. Backtraces are slow, and
  // stall the kernel.
  std::vector<std::string> words{program, "--max-connections=128", "--show-backtrace=no",
                                 "--target-processes=all"};
  if (tool != Tool::memcheck && tool != Tool::leakcheck) {
    words.push_back(concat("--tool=", name_of(tool)));
    return words;
  }
  // Without padding, an overrun into the next allocation is a valid access.
  words.insert(words.end(),
               {"--tool=memcheck", "--padding=32", "--track-stream-ordered-races=all"});
  if (tool == Tool::leakcheck) {
    words.emplace_back("--leak-check=full");
  }
  return words;
}

/// compute-sanitizer expands % in a file's name.
std::string save_flag(const fs::path& file) {
  std::string flag = "--save=";
  for (const char letter : file.string()) {
    flag.append(letter == '%' ? 2 : 1, letter);
  }
  return flag;
}

std::optional<Report> read_report(const fs::path& file) {
  constexpr std::size_t max_mebibytes = 16;
  if (!fs::exists(file)) {
    throw UnreadableReport("it wrote none");
  }
  return read_sanitizer_xml(read_text(file, max_mebibytes));
}

Observation observe_sanitized(const std::string& program, const SuiteClient& suite,
                              const CaseInfo& info, Role role) {
  const ScratchFolder folder;
  const fs::path file = folder.path() / "report.xml";
  const std::vector<std::string> saving{"--xml", save_flag(file)};
  std::vector<std::string> wrapper = command_for(program, info.sanitizer.tool);
  wrapper.insert(wrapper.end(), saving.begin(), saving.end());

  Observation seen = suite.wrapped_in(wrapper).observe(info, role, Detector::sanitizer);
  // The folder will be gone, and someone who repeats the command wants the report as text.
  std::erase_if(seen.command.arguments,
                [&](const std::string& word) { return std::ranges::count(saving, word) > 0; });
  try {
    seen.report = read_report(file);
  } catch (const std::runtime_error& error) {
    if (seen.ending == Ending::finished) {
      seen.ending = Ending::broken;
      seen.detail = concat("compute-sanitizer's report cannot be read: ", error.what());
    }
  }
  return seen;
}

}  // namespace

void set_up_sanitizer(CaseOptions& options, const OpenSuites& suites, const StopFlag& stop,
                      RunRecord& record) {
  constexpr const char* variable = "CUFAULT_COMPUTE_SANITIZER";
  const std::string program =
      find_toolkit_program("compute-sanitizer", variable, own_environment());
  if (program.empty()) {
    options.unavailable = concat("compute-sanitizer is not installed: put it on PATH, or set ",
                                 variable, " to its path");
    return;
  }
  options.observe = [program](const SuiteClient& suite, const CaseInfo& info, Role role, Detector) {
    return observe_sanitized(program, suite, info, role);
  };
  record.machine.sanitizer = version_of(program, stop);
  // compute-sanitizer refuses some GPUs and sandboxes.
  for (const OpenSuite& suite : suites) {
    const GpuStatus gpu = suite.client.wrapped_in(command_for(program, Tool::memcheck))
                              .examine_gpu(RequestKind::health);
    if (gpu.state != GpuState::ready) {
      record.outcome.halt = concat(program, " does not work on this machine (", gpu.reason,
                                   "): fix it, or leave `sanitizer` out of --detector");
      return;
    }
  }
}

}  // namespace cufault
