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
  const labels::DataSetCheck check = labels::check_labels(flags.files, flags.options);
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
      .add_option("FILE", flags->files,
                  "Files, folders or archives of one data set; - is standard input")
      ->required();
  option("--classes", "N", parsed(options.classes, count_value, 1, max_count),
         "The number of classes: labels must be from 0 to N-1")
      ->required();
  option("--ignore-index", "I", parsed(options.ignore_index, label_value),
         "The label that the loss ignores, such as -100");
  option("--column", "NAME", options.column,
         "The column (by name, or by number from 1), JSON key or .npz array with the labels");
  option("--batch-size", "B", parsed(options.batch_size, count_value, 1, max_count),
         "Also report the size of the last batch");
  add_json_option(command, flags->json);
  command.footer(R"(Formats:
  CSV, TSV, JSON, JSON Lines, COCO, YOLO, libsvm, CoNLL, .npy, .npz, PNG masks, Parquet and Arrow

Examples:
  cufault labels train.csv val.csv --classes 10 --batch-size 64
  cufault labels datasets/coco8 --classes 80
  cufault labels masks/ --classes 21 --ignore-index 255

Exit codes:
  0 every label is valid   1 a label is invalid   2 bad usage or input   3 a file has no labels)");
  return {.parser = &command, .execute = [flags] { return labels_command(*flags); }};
}

}  // namespace cufault::cli
