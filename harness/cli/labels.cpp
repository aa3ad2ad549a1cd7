#include <limits>

#include <cufault/base/number.hpp>
#include <cufault/diagnose/labels.hpp>

#include "commands.hpp"

namespace cufault::cli {
namespace {

struct LabelsFlags {
  std::vector<std::string> files;
  labels::Options options;
  OutputOption json;
};

std::int64_t label_value(std::string_view flag, std::string_view text) {
  const auto label = parse_number<std::int64_t>(text);
  if (!label) {
    refuse_value(flag, "a whole number", text);
  }
  return *label;
}

int labels_command(const LabelsFlags& flags) {
  if (std::ranges::count(flags.files, "-") > 1) {
    throw CommandError(exit_code::usage, "standard input can be read only once");
  }
  const auto json = open_output(flags.json, flags.files);

  std::vector<labels::FileCheck> files(flags.files.size());
  std::ranges::transform(flags.files, files.begin(), [&](const std::string& path) {
    return labels::check_file(path, flags.options);
  });
  const labels::DataSetCheck check = labels::check_together(std::move(files), flags.options);

  return save_and_print(
      json, [&] { return labels::labels_json(check); }, labels::labels_text(check),
      check.exit_code);
}

}  // namespace

Subcommand add_labels(CLI::App& app) {
  constexpr int max_count = std::numeric_limits<int>::max();
  const auto flags = std::make_shared<LabelsFlags>();
  labels::Options& options = flags->options;
  CLI::App& command = *app.add_subcommand("labels", "Check a data set's labels before training");
  const auto option = option_adder(command);
  command
      .add_option("FILE", flags->files, ".npy, CSV, TSV or one label per line; - is standard input")
      ->required();
  option("--classes", "N", parsed(options.classes, count_value, 1, max_count),
         "The number of classes: labels must be from 0 to N-1")
      ->required();
  option("--ignore-index", "I", parsed(options.ignore_index, label_value),
         "The label that the loss ignores, such as -100");
  option("--column", "NAME", options.column,
         "A table's column of labels: its name, or its number from 1");
  option("--batch-size", "B", parsed(options.batch_size, count_value, 1, max_count),
         "Also report the size of the last batch");
  add_json_option(command, flags->json);
  command.footer(R"(Examples:
  cufault labels train.csv val.csv --classes 10 --batch-size 64
  cufault labels masks.npy --classes 21 --ignore-index 255

Exit codes:
  0 every label is valid   1 a label is invalid   2 bad usage or input   3 a file has no labels)");
  return {.parser = &command, .execute = [flags] { return labels_command(*flags); }};
}

}  // namespace cufault::cli
