#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <cufault/intercept/shim_plan.hpp>
#include <cufault/intercept/tool_finding.hpp>
#include <cufault/launcher/program.hpp>
#include <cufault/shake/perturbation.hpp>
#include <cufault/shake/values.hpp>
#include <cufault/sweep/expected_results.hpp>
#include <cufault/trace/non_finite.hpp>

// Which runs a shake makes, and what it concludes from them.

namespace cufault {

/// One run, as its runner saw it.
struct ObservedRun {
  ProgramEnd end{};  ///< Left as success by a runner that must not look at it.
  ShimLog log{};
  std::filesystem::path folder{};       ///< The shim's.
  std::optional<RunResults> outputs{};  ///< What it printed and wrote.
  std::shared_ptr<const void> files{};  ///< Keeps the folder and the outputs.
};

/// It may throw a CommandError, which ends the shake with that conclusion.
using ShakeRunner = std::function<ObservedRun(const ShimPlan&, const Perturbation&)>;

struct ShakePolicy {
  int max_runs = 30;
  std::optional<std::uint64_t> seed{};  ///< The only perturbation to try.
  std::optional<NanSearch> nan{};
  std::set<std::uint64_t> ignored_sites{};
};

struct RunSummary {
  Perturbation perturbation{};
  std::string outcome{};  ///< "same", or what changed.
  double seconds = 0;
};

struct ShakeFinding {
  ToolFinding finding{};
  std::uint64_t seed = 0;
};

struct ShakeOutcome {
  std::vector<RunSummary> runs{};
  std::vector<ShakeFinding> findings{};
  std::vector<std::string> notes{};
  Conclusion conclusion{};
  std::size_t operations = 0;
  std::size_t results = 0;
  std::size_t unordered_pairs = 0;  ///< Of which one changes the buffer.
  std::size_t reversed_pairs = 0;
};

/// `on_run` is told of each run as it is judged.
ShakeOutcome investigate(const ShakePolicy& policy, const ShakeRunner& runner,
                         const std::function<void(const RunSummary&)>& on_run = {});

}  // namespace cufault
