#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <memory>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/intercept/frameworks.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/sweep/sweep_runner.hpp>
#include <cufault/system/host.hpp>
#include <cufault/trace/repeatability.hpp>
#include <cufault/trace/trace_command.hpp>

namespace cufault {
namespace {

Noise noise_known_from(const ShimLog& log, const Trace& trace) {
  Noise noise = workspaces_in(log, trace);
  for (const auto [earlier, later, allocation] : log.all<UnorderedPair>()) {
    for (const std::uint32_t site : {earlier, later}) {
      if (trace.site(earlier).kind != OperationKind::free &&
          trace.site(later).kind != OperationKind::free) {
        noise.unordered.emplace(trace.id_of(site), trace.id_of(allocation));
      }
    }
  }
  return noise;
}

/// Keeps what varied before any result did. It is harmless, and varies wherever that site runs.
void learn(KeptTrace& kept, const Repetition& repetition, std::optional<ToolFinding>& variation) {
  if (!repetition.origins.empty()) {
    const VaryingOrigin& origin = repetition.origins.front();
    if (origin.mismatch.operation < kept.first_varying.value_or(origin.mismatch.operation + 1)) {
      variation = not_repeatable(origin);
      kept.first_varying = origin.mismatch.operation;
      kept.variation = variation->message;
    }
  }
  kept.noise.reordered_sites = repetition.noise.reordered_sites;
  const auto& mismatches = repetition.divergence.first_mismatches;
  for (const auto& [key, occurrence] : repetition.noise.varying) {
    const auto first = mismatches.find(key);
    if (!kept.first_varying ||
        (first != mismatches.end() && first->second.operation < *kept.first_varying)) {
      kept.noise.varying[key] = 0;
    }
  }
}

class TraceRuns {
 public:
  TraceRuns(const TraceOptions& options, const StopFlag& stop)
      : options_(&options),
        stop_(&stop),
        program_(options.command),
        redactor_(options.command, own_environment()),
        runner_(program_, {.isolates_files = options.isolates_files}, redactor_, stop),
        record_{{program_.new_record()}} {
    // Before the injector, so that a checksum follows the corruption of a launch's buffer.
    plan_.add(TraceSettings{options.nan.has_value()});
    add_stream_ordered_pools(plan_);
    if (!options.rules.empty()) {
      tools_.push_back({"inject", tool_commands().at("inject").make({{{"RULE", options.rules}}})});
      tools_.back().tool->add_to(plan_);
    }
  }

  TraceRecord execute(int output) && {
    const auto start = std::chrono::steady_clock::now();
    SweepRun first = run_first(output);
    first.may_fail = !tools_.empty();
    record_.notes = symbolize(first.log, StopFlag());
    record_.gpu = first.log.gpu ? assess(*first.log.gpu) : record_.gpu;
    KeptTrace& kept = record_.kept;
    kept.trace = Trace(first.log, first.folder->folder());
    kept.noise = noise_known_from(first.log, kept.trace);
    ToolReport report{.tool = "trace"};
    try {
      report.conclusion = judge(first, report.findings);
    } catch (const CommandError& error) {
      report.conclusion = {error.exit_code(), error.what()};
    }
    std::ranges::copy(commit_files(first), std::back_inserter(record_.notes));
    describe(report);
    add_report(record_, std::move(report));
    add_reports(record_, tools_, first, stop_->signal());
    record_.complete = record_.complete && stop_->signal() == 0 &&
                       record_.conclusion.exit_code != exit_code::unhealthy && !first.unreached &&
                       !first.left_running;
    record_.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
    return std::move(record_);
  }

 private:
  /// An only run keeps this process's streams and the real files.
  SweepRun run_first(int output) {
    if (options_->runs > 1) {
      return runner_.run(plan_, options_->timeout,
                         output == STDOUT_FILENO ? &std::cout : &std::cerr);
    }
    auto folder = std::make_unique<const ShimFolder>(plan_, program_.driver(), options_->timeout);
    return {program_.run(*folder, {.attached_output = output}, *stop_), std::move(folder)};
  }

  Conclusion judge(const SweepRun& first, std::vector<ToolFinding>& findings) {
    const Trace& trace = record_.kept.trace;
    const NonFiniteValues non_finite =
        options_->nan ? find_non_finite(trace, *options_->nan) : NonFiniteValues{};
    findings = non_finite.findings;
    record_.complete = false;
    if (const auto fault = first.log.counters<TraceCounters>().kernel_fault; fault != 0) {
      return {exit_code::finding,
              concat("A kernel faulted with ", error_name(static_cast<int>(fault)),
                     ". `cufault fence` says where.")};
    }
    if (!first.end.succeeded()) {
      return {exit_code::finding, concat("The program ", first.end.text, ".")};
    }
    if (const auto gap = find_trace_gap(first.log, trace)) {
      return {exit_code::nothing_tested, *gap};
    }
    const std::optional<ToolFinding> variation = repeat();
    record_.complete = true;
    const bool has_non_finite = std::ranges::any_of(findings, &ToolFinding::failed);
    if (variation) {
      findings.push_back(*variation);
    }
    if (has_non_finite) {
      return {exit_code::finding, ""};
    }
    if (non_finite.doubt) {
      return {exit_code::nothing_tested, *non_finite.doubt};
    }
    return variation ? Conclusion{exit_code::nothing_tested,
                                  "The program does not repeat its own results, so traces of it "
                                  "can be compared only up to there."}
                     : Conclusion{};
  }

  /// Throws a CommandError if a run fails.
  std::optional<ToolFinding> repeat() {
    KeptTrace& kept = record_.kept;
    std::optional<ToolFinding> variation;
    for (; kept.runs < options_->runs; ++kept.runs) {
      std::cerr << report_line("run ", kept.runs + 1, " of ", options_->runs,
                               ", to learn what varies");
      SweepRun run = runner_.run(plan_, options_->timeout);
      if (const auto hang = find_gpu_hang(run); hang || !run.log.errors.empty()) {
        throw CommandError(exit_code::unhealthy,
                           concat("In another run, ", hang ? *hang : run.log.errors.front(), "."));
      }
      if (!run.end.succeeded()) {
        throw CommandError(
            exit_code::nothing_tested,
            concat("The program is not repeatable: another run ", run.end.text, "."));
      }
      Trace again(run.log, run.folder->folder());
      kept.noise.add(noise_known_from(run.log, again));
      const Repetition repetition = compare_repeats(kept.trace, again, kept.noise, true);
      if (!repetition.origins.empty() && repetition.origins.front().trace == &again) {
        symbolize(run.log, *stop_);
        again.read_sites(run.log);
      }
      learn(kept, repetition, variation);
    }
    return variation;
  }

  void describe(ToolReport& report) const {
    const KeptTrace& kept = record_.kept;
    const Trace& trace = kept.trace;
    report.text = report_line("traced ", count_of(trace.operations(), "operation"), ", with ",
                              count_of(trace.changes(), "checksum"), ", of which ", trace.results(),
                              " reached the host");
    if (kept.runs > 1 && !kept.first_varying) {
      report.text += report_line("the results were the same in ", kept.runs, " runs");
    }
    report.json = {{"options",
                    {{"runs", options_->runs},
                     {"nan", options_->nan ? Json(nan_text(*options_->nan)) : Json()},
                     {"isolation", options_->isolates_files}}}};
    report.json.update(trace_json(kept));
  }

  const TraceOptions* options_;
  const StopFlag* stop_;
  Program program_;
  Redactor redactor_;
  SweepRunner runner_;
  ShimPlan plan_;
  std::vector<NamedTool> tools_;
  TraceRecord record_;
};

}  // namespace

TraceRecord trace(const TraceOptions& options, int output, const StopFlag& stop) {
  return TraceRuns(options, stop).execute(output);
}

std::string trace_record_json(const TraceRecord& record) {
  const Trace& trace = record.kept.trace;
  Json document = tool_document(record);
  document["summary"].update({{"planned", trace.operations()},
                              {"checksums", trace.changes()},
                              {"results", trace.results()}});
  document["operations"] = Json::array();
  return dump(document);
}

void add_stream_ordered_pools(ShimPlan& plan) {
  plan.python_startup = "python_startup.py";
  plan.environment.insert({{"CUFAULT_STREAM_ORDERED", "1"},
                           {"PYTORCH_CUDA_ALLOC_CONF", "backend:cudaMallocAsync"},
                           {"XLA_PYTHON_CLIENT_ALLOCATOR", "cuda_async"},
                           {"XLA_PYTHON_CLIENT_PREALLOCATE", "false"}});
}

std::optional<std::string> find_trace_gap(const ShimLog& log, const Trace& trace) {
  if (const auto pools = log.all<PooledFramework>(); !pools.empty()) {
    const auto* const framework =
        std::ranges::find(frameworks, pools.front().name, &Framework::name);
    return concat("Not tested: ", pools.front().name,
                  "'s memory pool stayed on, and hides its arrays. ",
                  framework == frameworks.begin() || framework == frameworks.end()
                      ? "Have the program leave PYTORCH_CUDA_ALLOC_CONF as it is"
                      : framework->remedy,
                  '.');
  }
  if (log.counters<TraceCounters>().unfinished_operations > 0) {
    return "Not all was traced: a process ended while its GPU work went on. Have it synchronize "
           "first.";
  }
  if (trace.changes() == 0) {
    return "Nothing was tested: the program changed no memory that the shim could see.";
  }
  return std::nullopt;
}

}  // namespace cufault
