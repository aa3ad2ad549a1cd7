#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cufault/intercept/tool_finding.hpp>
#include <cufault/trace/divergence.hpp>

// What two runs of the same program on the same machine say about it.

namespace cufault {

/// Why an operation's output varies, as far as the traces tell.
enum class Variation {
  kernel,      ///< Its inputs were equal.
  seed,        ///< It draws random numbers.
  arguments,   ///< The host passed other numbers.
  upload,      ///< The host uploaded other data.
  other_work,  ///< One of the runs did not have the operation.
  unseen,      ///< A download's source was changed by nothing that the trace has.
};

/// Where results that vary come from.
struct VaryingOrigin {
  const Trace* trace = nullptr;  ///< One of the two.
  Mismatch mismatch{};
  std::optional<Mismatch> result{};  ///< The first that descends from it.
  Variation cause = Variation::kernel;
};

struct Repetition {
  /// All that varied, each from its first mismatch on. It spreads if any result varied.
  Noise noise{};
  std::vector<VaryingOrigin> origins{};  ///< The earliest first, and none if the results repeat.
  Divergence divergence{};               ///< Of the first trace.
};

/// `known` is what is never to blame.
Repetition compare_repeats(const Trace& first, const Trace& again, const Noise& known,
                           bool counts_shared_memory);

/// The setting that should make the site repeat its results.
std::string fix_for(const TraceSite& site, Variation cause);

/// Of the kind "not_repeatable", with that fix.
ToolFinding not_repeatable(const VaryingOrigin& origin);

}  // namespace cufault
