#include "sanitizer.hpp"

#include <algorithm>
#include <stdexcept>

#include <cufault/base/text.hpp>
#include <cufault/run/sanitizer_xml.hpp>
#include <cufault/system/input_file.hpp>
#include <cufault/system/scratch_folder.hpp>
#include <cufault/system/toolkit.hpp>

namespace cufault {
namespace {

namespace fs = std::filesystem;

constexpr const char* program_variable = "CUFAULT_COMPUTE_SANITIZER";

/// "2025.3.1.0".
std::optional<std::string> version_of(const std::string& program, const Variables& inherited,
                                      const StopFlag& stop) {
  OutputDigester output;
  run_process({.arguments = {program, "--version"},
               .environment = inherited,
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
  // Each process at a time takes a connection, and it would look for only ten. Backtraces are slow,
  // and a kernel waits for its own.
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

}  // namespace

std::optional<Sanitizer> Sanitizer::find(const Variables& inherited, const StopFlag& stop) {
  const fs::path program = find_toolkit_program("compute-sanitizer", program_variable, inherited);
  if (program.empty()) {
    return std::nullopt;
  }
  return Sanitizer(program, version_of(program, inherited, stop));
}

std::string Sanitizer::not_installed() {
  return concat("compute-sanitizer is not installed: put it on PATH, or set ", program_variable,
                " to its path");
}

std::optional<std::string> Sanitizer::find_problem(const OpenSuites& suites) const {
  for (const OpenSuite& suite : suites) {
    const GpuStatus gpu = suite.client.wrapped_in(command_for(program_, Tool::memcheck))
                              .examine_gpu(RequestKind::health);
    if (gpu.state != GpuState::ready) {
      return concat(program_, " does not work on this machine (", gpu.reason,
                    "): fix it, or leave `sanitizer` out of --detector");
    }
  }
  return std::nullopt;
}

SuiteClient::Sighting Sanitizer::operator()(const SuiteClient& suite, const CaseInfo& info,
                                            Role role, Detector detector) const {
  const ScratchFolder folder;
  const fs::path file = folder.path() / "report.xml";
  const std::vector<std::string> saving{"--xml", save_flag(file)};
  std::vector<std::string> wrapper = command_for(program_, info.sanitizer.tool);
  wrapper.insert(wrapper.end(), saving.begin(), saving.end());

  SuiteClient::Sighting sighting = suite.wrapped_in(wrapper).observe(info, role, detector);
  Observation& seen = sighting.observation;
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
  return sighting;
}

}  // namespace cufault
