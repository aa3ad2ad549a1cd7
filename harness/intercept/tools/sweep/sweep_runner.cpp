#include <sys/resource.h>

#include <fstream>
#include <iostream>

#include <cufault/base/text.hpp>
#include <cufault/model/output_digest.hpp>
#include <cufault/sweep/sweep_runner.hpp>
#include <cufault/system/host.hpp>

#include "confinement.hpp"

namespace cufault {
namespace {

namespace fs = std::filesystem;

/// So that a program that prints without end does not fill the disk.
constexpr std::uint64_t max_output_bytes = std::uint64_t{1} << 30U;
constexpr Seconds time_to_check{600};

/// Keeps more than a record will, because half of a secret would not be recognised.
auto keep_tail_in(std::string& tail) {
  return [&tail](std::string_view bytes) {
    tail += bytes;
    keep_last(tail, 4 * OutputDigester::tail_bytes);
  };
}

void refuse_if_unprotected(const std::optional<std::string>& reason) {
  if (reason) {
    throw CommandError(exit_code::nothing_tested,
                       concat("The program's files cannot be protected: ", *reason,
                              ". If a faulted run may write to the real files, pass "
                              "--no-isolation."));
  }
}

Variables environment_for(const SweepRun& run) {
  return run.overlay ? run.overlay->preloaded_in(own_environment()) : own_environment();
}

RunResults collect_results(const SweepRun& run, const fs::path& output) {
  const auto counters = run.log.counters<ResultCounters>();
  RunResults results{.output = output, .all_copies = counters.all};
  for (const auto& [site, bytes] : counters.sites) {
    if (site != 0) {
      results.copies[site] = bytes;
    }
  }
  const fs::path own_folder = run.folder->run_folder();
  for (const fs::path& file : fs::recursive_directory_iterator(own_folder)) {
    if (is_regular_file(file)) {
      results.files["$CUFAULT_RUN_DIR" / file.lexically_relative(own_folder)] = file;
    }
  }
  if (run.overlay) {
    const std::string here = fs::current_path() / "";
    for (const auto& [real, copy] : run.overlay->written_files()) {
      results.files[real.string().substr(real.string().starts_with(here) ? here.size() : 0)] = copy;
    }
  }
  return results;
}

}  // namespace

std::vector<std::string> commit_files(const SweepRun& first) {
  // A killed process may have left a file half written.
  return first.overlay && first.end.succeeded() && !first.left_running ? first.overlay->commit()
                                                                       : std::vector<std::string>();
}

void forbid_core_files() {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
}

std::string last_line_note(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  std::erase(lines, "");
  return lines.empty() ? "" : concat(" (", lines.back(), ')');
}

SweepRun SweepRunner::run(const ShimPlan& plan, std::optional<Seconds> timeout,
                          std::ostream* shown) {
  SweepRun run;
  run.folder = std::make_unique<const ShimFolder>(plan, program_->driver(), timeout);
  const fs::path& folder = run.folder->folder();
  const fs::path path = folder / "output";
  const bool is_first = first_output_.empty();
  if (is_first) {
    first_output_ = path;
  }
  if (options_.isolates_files) {
    refuse_if_unprotected(why_overlay_fails(program_->file()));
    run.overlay.emplace(folder);
  }

  std::ofstream file(path);
  std::uint64_t length = 0;
  std::string output;
  std::string errors;
  const auto on_output = [&](std::string_view bytes) {
    keep_tail_in(output)(bytes);
    length += bytes.size();
    if (length <= max_output_bytes) {
      file << bytes;
    }
    if (shown != nullptr) {
      *shown << bytes << std::flush;
    }
  };
  const auto on_errors = [&](std::string_view bytes) {
    keep_tail_in(errors)(bytes);
    std::cerr << (shown != nullptr ? bytes : "");
  };
  const auto start = [&](const std::vector<std::string>& wrapper) {
    static_cast<ProgramRun&>(run) = program_->run(*run.folder,
                                                  {.arguments = wrapper,
                                                   .environment = environment_for(run),
                                                   .on_output = on_output,
                                                   .on_errors = on_errors},
                                                  *stop_);
  };
  // The first run is clean, so a write that bypasses the overlay does no harm.
  if (run.overlay && !is_first) {
    run_confined(run.overlay->folder(), start);
  } else {
    start({});
  }
  run.end.output = redacted_tail(output);
  run.end.errors = redacted_tail(errors);

  if (run.end.succeeded()) {
    if (!file.flush() || length > max_output_bytes) {
      throw CommandError(exit_code::unhealthy,
                         concat("The program's output is above 1 GiB, or does not fit in ",
                                folder.parent_path().string(), '.'));
    }
    run.results = collect_results(run, path);
    if (options_.check) {
      check(run);
    }
  }
  refuse_if_unprotected(run.overlay ? run.overlay->denied_call() : std::nullopt);
  return run;
}

void SweepRunner::check(SweepRun& run) const {
  Variables environment = environment_for(run);
  environment["CUFAULT_OUTPUT"] = run.results.output;
  environment["CUFAULT_CLEAN_OUTPUT"] = first_output_;
  environment["CUFAULT_RUN_DIR"] = run.folder->run_folder();
  const std::string script = "exec <\"$CUFAULT_OUTPUT\"; " + options_.check.value_or("");
  const ProcessEnd end = run_process({.arguments = {"/bin/sh", "-c", script},
                                      .environment = std::move(environment),
                                      .timeout = time_to_check,
                                      .on_output = keep_tail_in(run.check_output)},
                                     *stop_);
  run.check_output = redacted_tail(run.check_output);
  if (end.status == ProcessStatus::stopped) {
    run.end.ending = ProcessStatus::stopped;
  } else if (end.status != ProcessStatus::exited) {
    throw CommandError(exit_code::unhealthy, concat("The check ", describe(end), '.'));
  }
  // The shell's codes for a command that it could not start. They say nothing of the output.
  if ((end.code == 126 || end.code == 127) && run.results.output != first_output_) {
    throw CommandError(exit_code::unhealthy,
                       "The check could not be started: " + one_line(run.check_output));
  }
  run.passes_check = end.code == 0;
}

std::string SweepRunner::redacted_tail(const std::string& text) const {
  std::string tail = redactor_->redact(text);
  keep_last(tail, OutputDigester::tail_bytes);
  return tail;
}

}  // namespace cufault
