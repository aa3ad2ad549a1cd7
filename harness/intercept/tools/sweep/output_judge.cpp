#include "output_judge.hpp"

#include <fstream>

#include <cufault/base/scramble.hpp>
#include <cufault/base/text.hpp>
#include <cufault/system/host.hpp>

namespace cufault {
namespace {

/// So that a program that prints without end does not fill the disk.
constexpr std::uint64_t longest_kept_output = std::uint64_t{1} << 30U;
constexpr Seconds time_to_check{600};

auto keeping_end_in(std::string& tail) {
  return [&tail](std::string_view bytes) {
    tail += bytes;
    keep_last(tail, 4 * OutputDigester::tail_bytes);
  };
}

/// Cuts after redacting, because half of a secret would not be recognised.
std::string redacted_tail(const Redactor& redactor, const std::string& text) {
  std::string tail = redactor.redact(text);
  keep_last(tail, OutputDigester::tail_bytes);
  return tail;
}

}  // namespace

OutputJudge::OutputJudge(const Program& program, std::optional<std::string> check,
                         const Redactor& redactor, const StopFlag& stop)
    : program_(&program),
      check_(std::move(check)),
      redactor_(&redactor),
      stop_(&stop),
      clean_output_(folder_.path() / "output") {}

JudgedRun OutputJudge::run(const ShimPlan& plan, Seconds timeout) {
  const Program::Launch launch(*program_, plan, timeout);
  const auto path = clean_hash_ ? launch.shim_folder().folder() / "output" : clean_output_;
  std::ofstream file;
  if (check_) {
    file.open(path);
  }
  StableHash hash;
  std::uint64_t length = 0;
  std::string output;
  std::string errors;
  const auto on_output = [&](std::string_view bytes) {
    hash.add(bytes);
    keeping_end_in(output)(bytes);
    length += bytes.size();
    if (file.is_open() && length <= longest_kept_output) {
      file << bytes;
    }
  };
  JudgedRun judged{.run =
                       launch.run({.on_output = on_output, .on_errors = keeping_end_in(errors)})};
  judged.run.end.output = redacted_tail(*redactor_, output);
  judged.run.end.errors = redacted_tail(*redactor_, errors);
  judged.is_silent = length == 0;
  if (!clean_hash_) {
    clean_hash_ = hash.value();
  }
  if (!judged.run.end.succeeded()) {
    return judged;
  }
  if (!check_) {
    judged.is_right = hash.value() == clean_hash_;
  } else if (!file.flush() || length > longest_kept_output) {
    throw CommandError(exit_code::unhealthy,
                       concat("the program's output is above 1 GiB, or does not fit in ",
                              path.parent_path().parent_path().string()));
  } else {
    check(launch.shim_folder(), path, judged);
  }
  return judged;
}

void OutputJudge::check(const ShimFolder& stand_in, const std::filesystem::path& output,
                        JudgedRun& judged) const {
  Variables environment = own_environment();
  environment["CUFAULT_OUTPUT"] = output;
  environment["CUFAULT_CLEAN_OUTPUT"] = clean_output_;
  environment["CUFAULT_RUN_DIR"] = stand_in.run_folder();
  const ProcessEnd end = run_process(
      {.arguments = {"/bin/sh", "-c", "exec <\"$CUFAULT_OUTPUT\"; " + check_.value_or("")},
       .environment = std::move(environment),
       .timeout = time_to_check,
       .on_output = keeping_end_in(judged.check_output)},
      *stop_);
  judged.check_output = redacted_tail(*redactor_, judged.check_output);
  if (end.fate == ProcessFate::stopped) {
    judged.run.end.ending = ProgramEnding::stopped;
  } else if (end.fate != ProcessFate::exited) {
    throw CommandError(exit_code::unhealthy, "the check " + describe(end));
  }
  // The shell's codes for a command that it could not start. They say nothing of the output.
  if ((end.code == 126 || end.code == 127) && output != clean_output_) {
    throw CommandError(exit_code::unhealthy,
                       concat("the check could not be started: ", one_line(judged.check_output)));
  }
  judged.is_right = end.code == 0;
}

}  // namespace cufault
