#include "diff_flags.hpp"

namespace cufault::cli {

void add_diff_options(CLI::App& command, DiffOptions& options) {
  const auto option = option_adder(command);
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of CLI11's callback.
  option("--accept", "FILE", read_from_file(options.acceptances, read_acceptances),
         R"(Reviewed changes, as {"accepted": [...]}. They are shown but do not fail)");
  option("--tolerance", "PCT", parsed(options.tolerance_percent, amount_value),
         "Ignore a time that has changed by less than this (default: 10)");
}

}  // namespace cufault::cli
