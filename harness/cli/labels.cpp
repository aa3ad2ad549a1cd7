#include <algorithm>
#include <limits>
#include <memory>

#include <cufault/base/flag_values.hpp>
#include <cufault/base/number.hpp>
#include <cufault/diagnose/labels.hpp>

#include "commands.hpp"
#include "outputs.hpp"

namespace cufault::cli {
namespace {

struct LabelsFlags {
  std::vector<std::string> files;
  std::string classes;
  std::optional<std::string> ignore_index;
  std::optional<std::string> column;
  std::optional<std::string> batch_size;
  OutputOption json;
};

labels::Options to_options(const LabelsFlags& flags) {
  constexpr int max_count = std::numeric_limits<int>::max();
  labels::Options options{.classes = count_value("--classes", flags.classes, 1, max_count),
                          .column = flags.column};
  if (flags.ignore_index) {
    options.ignore_index = parse_number<std::int64_t>(*flags.ignore_index);
    if (!options.ignore_index) {
      refuse_value("--ignore-index", "a whole number", *flags.ignore_index);
    }
  }
  if (flags.batch_size) {
    options.batch_size = count_value("--batch-size", *flags.batch_size, 1, max_count);
  }
  return options;
}

int labels_command(const LabelsFlags& flags) {
  const labels::Options options = to_options(flags);
  if (std::ranges::count(flags.files, "-") > 1) {
    throw CommandError(exit_code::usage, "standard input can be read only once");
  }
  refuse_overwriting(flags.json, flags.files);
  const auto json = open_output(flags.json);

  std::vector<labels::FileCheck> files(flags.files.size());
  std::ranges::transform(flags.files, files.begin(), [&](const std::string& path) {
    return labels::check_file(path, options);
  });
  const labels::DataSetCheck check = labels::check_together(std::move(files), options);

  Conclusion conclusion{check.exit_code};
  save(json, [&] { return labels::labels_json(check); }, conclusion);
  console_beside(json) << labels::labels_text(check);
  return conclusion.exit_code;
}

}  // namespace

Subcommand add_labels(CLI::App& app) {
  const auto flags = std::make_shared<LabelsFlags>();
  CLI::App& command = *app.add_subcommand("labels", "Check a data set's labels before training");
  const auto option = option_adder(command);
  command
      .add_option("FILE", flags->files, ".npy, CSV, TSV or one label a line; - is standard input")
      ->required();
  option("--classes", "N", flags->classes, "The model's outputs: labels must be from 0 to N-1")
      ->required();
  option("--ignore-index", "I", flags->ignore_index,
         "The label that the loss ignores, such as -100");
  option("--column", "NAME", flags->column,
         "A table's column of labels: its name, or its number from 1");
  option("--batch-size", "B", flags->batch_size, "Also report the size of the last batch");
  add_json_option(command, flags->json);
  command.footer(R"(Examples:
  cufault labels train.csv val.csv --classes 10 --batch-size 64
  cufault labels masks.npy --classes 21 --ignore-index 255

Exit codes:
  0 every label is valid   1 a label is not   2 bad usage or input   3 a file has no labels)");
  return {.parser = &command, .execute = [flags] { return labels_command(*flags); }};
}

}  // namespace cufault::cli
