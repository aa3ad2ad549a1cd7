#include "outputs.hpp"

#include <unistd.h>

#include <map>
#include <system_error>

#include <cufault/record/junit_document.hpp>
#include <cufault/system/input_file.hpp>
#include <cufault/system/output_file.hpp>

namespace cufault::cli {
namespace {

constexpr std::size_t max_output_mebibytes = 256;  // As for the readers of records.

/// What this process has opened. A process runs one command.
struct OpenOutputs {
  std::vector<std::pair<std::string, OutputFile>> files;  ///< With their flags.
  std::map<std::string, OutputFormat> unsaved;            ///< By path.
};

OpenOutputs& opened() {
  static OpenOutputs outputs;
  return outputs;
}

/// "run.json" gives "run.untested.json". A link gives a path beside the file that it points to.
std::string untested_path(std::filesystem::path record) {
  if (std::error_code absent; is_symlink(record, absent)) {
    record = weakly_canonical(record, absent);
  }
  return record.replace_extension(".untested" + record.extension().string());
}

/// What writing to a path would replace.
struct OldContents {
  std::string text{};
  std::string problem{};  ///< Why it may not be replaced.
};

/// A trace may be of any size, so this stops at its operations, which come last.
std::string read_up_to_operations(const std::string& path) {
  constexpr std::string_view start = "\n \"operations\": [";
  InputFile file(path);
  TextInput input(file);
  std::string text;
  for (std::string_view piece;
       text.size() < max_output_mebibytes << 20U && !(piece = input.next()).empty();) {
    const std::size_t searched = text.size() - std::min(text.size(), start.size());
    if (const std::size_t at = text.append(piece).find(start, searched); at != std::string::npos) {
      return text.substr(0, at + start.size()) + "]}";
    }
  }
  return text;
}

OldContents old_contents(const std::string& path, const OutputFormat& format) {
  try {
    std::error_code absent;
    if (!OutputFile(path).replaces() || !std::filesystem::exists(path, absent)) {
      return {};
    }
    std::string text = format.name == "cufault-trace" ? read_up_to_operations(path)
                                                      : read_text(path, max_output_mebibytes);
    if (text.empty() || has_format(text, format)) {
      return {.text = std::move(text)};
    }
    return {.problem = "it is not " + describe(format)};
  } catch (const std::runtime_error& error) {
    return {.problem = error.what()};
  }
}

void fail_with(Conclusion& conclusion, const std::string& reason) {
  conclusion = {exit_code::unhealthy, reason};
  warn(reason);
}

/// Checks again, since hours may have passed. If something else has taken the path meanwhile, that
/// file stays, and the output gets another name.
void replace_own_file(const std::string& path, const OutputFormat& format, const std::string& text,
                      const TextSource& operations, Conclusion& conclusion) {
  const TextSource contents = [&](const TextSink& write) {
    const std::size_t end = operations ? text.rfind(']') : text.size();
    write(std::string_view(text).substr(0, end));
    if (operations) {
      operations(write);
      write(std::string_view(text).substr(end));
    }
  };
  const std::string problem = old_contents(path, format).problem;
  if (problem.empty()) {
    OutputFile(path).write_pieces(contents);
    return;
  }
  std::filesystem::path spare = path;
  const std::string extension = spare.extension();
  std::error_code absent;
  for (int number = getpid(); spare == path || exists(symlink_status(spare, absent)); ++number) {
    spare = std::filesystem::path(path).replace_extension(concat('.', number, extension));
  }
  OutputFile(spare).write_pieces(contents);
  fail_with(conclusion, concat("did not replace '", path, "': ", problem, ". The output is in '",
                               spare.string(), "'"));
}

void save_record(const std::string& path, const OutputFormat& format,
                 const std::function<std::string()>& render, const TextSource& operations,
                 Conclusion& conclusion) {
  const std::string text = render();
  const std::string untested = untested_path(path);
  if (!has_gpu_results(old_contents(path, format).text) || has_gpu_results(text)) {
    replace_own_file(path, format, text, operations, conclusion);
    std::error_code absent;
    if (std::filesystem::is_regular_file(untested, absent) &&
        old_contents(untested, format).problem.empty()) {
      std::filesystem::remove(untested);
    }
    return;
  }
  // Exit 0 would tell a script that `path` holds this run.
  conclusion.exit_code = exit_code::worse(conclusion.exit_code, exit_code::nothing_tested);
  warn("nothing was tested on a GPU, so '", path,
       "' keeps its earlier results. This run's record is '", untested, "'");
  replace_own_file(untested, format, render(), operations, conclusion);
}

void expire(const std::string& path, const OutputFormat& format, const Conclusion& conclusion) {
  const std::string old = old_contents(path, format).text;
  if (format.syntax == Syntax::junit && !old.empty()) {
    const Machine machine;
    const GpuStatus gpu;
    OutputFile(path).write(JunitDocument(machine, gpu, std::chrono::system_clock::now(), 0)
                               .finish(conclusion, /*is_explained=*/false));
  } else if (has_gpu_results(old) && latest_record(path) == path) {
    OutputFile(untested_path(path)).write("");
    warn("'", path, "' keeps its earlier results, and '", latest_record(path),
         "' marks them as out of date");
  }
}

}  // namespace

Output open_output(const OutputOption& option, const std::vector<std::string>& inputs) {
  if (!option.path) {
    return {option};
  }
  refuse_overwriting(option, inputs);
  const std::string& path = *option.path;
  auto& [files, unsaved] = opened();
  try {
    const OutputFile file(path);
    for (const auto& [flag, other] : files) {
      if (file.collides_with(other)) {
        throw CommandError(exit_code::usage,
                           concat(flag, " and ", option.flag, " name the same file"));
      }
    }
    if (const std::string problem = old_contents(path, option.format).problem; !problem.empty()) {
      throw CommandError(
          exit_code::usage,
          concat("'", path, "' would be overwritten, but ", problem, ". ", option.flag,
                 " is not a switch: it takes the name of the file to write, or - for standard "
                 "output. To replace this file, remove it first"));
    }
    files.emplace_back(option.flag, file);
    unsaved.emplace(path, option.format);
    return {option, file.is_standard_output(), file.replaces()};
  } catch (const std::system_error& error) {
    throw CommandError(exit_code::usage, error.what());
  }
}

void save(const Output& output, const std::function<std::string()>& render, Conclusion& conclusion,
          const TextSource& operations) {
  const auto& [flag, format, path] = output.option;
  if (!path) {
    return;
  }
  try {
    std::error_code absent;
    if (format.syntax == Syntax::json && !output.is_standard_output &&
        !std::filesystem::is_other(*path, absent)) {
      save_record(*path, format, render, operations, conclusion);
    } else {
      replace_own_file(*path, format, render(), operations, conclusion);
    }
    opened().unsaved.erase(*path);
  } catch (const std::system_error& error) {
    fail_with(conclusion, error.what());
  }
}

void expect_no_results(const OutputOption& option) {
  if (option.path) {
    opened().unsaved.emplace(*option.path, option.format);
  }
}

void expire_unsaved_outputs(const Conclusion& conclusion) {
  if (conclusion.exit_code == exit_code::usage) {
    return;  // Bad usage changes no file.
  }
  const Conclusion no_results{exit_code::worse(conclusion.exit_code, exit_code::nothing_tested),
                              conclusion.reason.empty()
                                  ? "The latest run had no results for this file."
                                  : conclusion.reason};
  for (const auto& [path, format] : opened().unsaved) {
    try {
      expire(path, format, no_results);
    } catch (const std::system_error& error) {
      warn(error.what());
    }
  }
}

void refuse_overwriting(const OutputOption& option, const std::vector<std::string>& inputs) {
  std::error_code absent;
  if (!option.path || !std::filesystem::is_regular_file(*option.path, absent)) {
    return;
  }
  for (const std::string& input : inputs) {
    if (std::filesystem::equivalent(*option.path, input, absent)) {
      throw CommandError(exit_code::usage,
                         concat("'", *option.path, "' is an input, and would be overwritten"));
    }
  }
}

int save_and_print(const Output& json, const std::function<std::string()>& render,
                   const std::string& text, int exit_code) {
  Conclusion conclusion{exit_code};
  save(json, render, conclusion);
  console_stream(json) << text;
  return conclusion.exit_code;
}

std::string latest_record(const std::string& record) {
  std::error_code absent;
  const std::string untested = untested_path(record);
  return std::filesystem::is_regular_file(untested, absent) ? untested : record;
}

}  // namespace cufault::cli
