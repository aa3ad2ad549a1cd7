#include <algorithm>
#include <numeric>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/explain.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/errors/error_table.hpp>

#include "advice.hpp"
#include "evidence.hpp"

namespace cufault::explain {
namespace {

/// A finding, before it is known whether it is a follow-on error.
struct Match {
  LogFinding finding{};
  ReportKind kind = ReportKind::code;
  CausedBy caused_by = CausedBy::nothing;
};

LogFinding finding_for_code(int code) {
  LogFinding finding{.code = code};
  if (const ErrorFacts* const facts = code == 0 ? nullptr : find_error(code)) {
    apply({facts->message, facts->cause, facts->remedy, facts->cases}, finding);
    finding.must_restart = is_sticky(code);
    // A lost context is not caused by any host call, so its stack trace stays unknown.
    if (facts->effect == ErrorEffect::kernel_fault) {
      finding.trace = Trace::late;
    } else if (facts->effect != ErrorEffect::context_lost) {
      finding.trace = Trace::right;
    }
  }
  return finding;
}

void add_note_on_number(const Occurrence& occurrence, LogFinding& finding) {
  const int number = occurrence.printed_number.value_or(0);
  const int old_meaning = code_for_old_number(number);
  if (old_meaning == finding.code) {
    finding.notes.push_back(concat(
        number, " was this error's number before CUDA 10.1. Today it is ", finding.code, '.'));
  } else if (old_meaning != 0 && occurrence.by_number_alone) {
    finding.notes.push_back(
        concat("From a runtime before CUDA 10.1, ", number, " is ", error_name(old_meaning), '.'));
  }
}

LogFinding finding_for_bare_code(const Occurrence& occurrence) {
  LogFinding finding = finding_for_code(occurrence.value);
  add_note_on_number(occurrence, finding);
  if (finding.code == error_code::device_assert && occurrence.first) {
    finding.remedy =
        "This log lacks the assert's own line, which names the kernel and the condition. It goes "
        "to the process's standard error: look in the terminal, the notebook server's log or the "
        "rank's own file. To get that line and the right stack trace, run again with "
        "CUDA_LAUNCH_BLOCKING=1 and 2>&1. The same step on the CPU often gives a plain message.";
  }
  return finding;
}

LogFinding finding_for_xid(const Occurrence& occurrence) {
  const XidFacts facts = xid_facts(occurrence.value);
  LogFinding finding{.xid = facts.xid,
                     .blame = facts.blame,
                     .gpus = {occurrence.gpus.begin(), occurrence.gpus.end()}};
  apply({facts.title, facts.cause, facts.remedy, facts.cases}, finding);
  const bool is_known = std::ranges::count(xid_table(), facts.xid, &XidFacts::xid) > 0;
  if (is_known && (facts.ends_work || facts.blame != Blame::earlier_event)) {
    finding.must_restart = facts.ends_work && occurrence.detail != nonfatal;
  }
  return finding;
}

Match match_for(const Occurrence& occurrence) {
  Match match{.kind = occurrence.kind};
  LogFinding& finding = match.finding;
  switch (occurrence.kind) {
    case ReportKind::code: finding = finding_for_bare_code(occurrence); break;
    case ReportKind::xid: finding = finding_for_xid(occurrence); break;
    case ReportKind::assertion:
      finding = finding_for_code(error_code::device_assert);
      describe_assert(occurrence, finding);
      break;
    case ReportKind::sanitizer_report:
      finding = finding_for_code(code_of_report(occurrence));
      describe_report(occurrence, finding);
      break;
    case ReportKind::symptom: {
      const Symptom& symptom = symptoms()[static_cast<std::size_t>(occurrence.value)];
      finding = finding_for_code(symptom.code);
      finding.status = symptom.status;
      apply(symptom.advice, finding);
      if (symptom.code == error_code::out_of_memory) {
        describe_memory(occurrence.from_phrase, finding);
      }
      match.caused_by = symptom.caused_by;
    }
  }
  finding.count = occurrence.count;
  finding.first = occurrence.first;
  return match;
}

/// Adjusts the advice to what the log shows of CUDA_LAUNCH_BLOCKING.
void apply_hints(const Evidence& evidence, LogFinding& finding) {
  if (finding.trace == Trace::late && evidence.hints.contains(Hint::launches_block)) {
    // PyTorch warns of late errors only if it has not seen the variable.
    if (evidence.hints.contains(Hint::errors_come_late)) {
      finding.notes.emplace_back(
          "The log has CUDA_LAUNCH_BLOCKING=1, but the process ignored it. It must be in the "
          "environment before CUDA starts.");
    } else {
      finding.trace = Trace::right;
    }
  }
}

/// In log order. An error's bare code is merged into any more detailed report of that error.
std::vector<Match> matches_in(const Evidence& evidence) {
  std::vector<Match> all(evidence.occurrences.size());
  std::ranges::transform(evidence.occurrences, all.begin(), match_for);
  std::vector<Match> matches;
  std::vector<bool> is_placed(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    // A more detailed report of the same error replaces the bare code, at the code's position.
    const auto is_more_detailed = [&](const Match& other) {
      return all[i].kind == ReportKind::code && other.kind != ReportKind::code &&
             other.finding.code == all[i].finding.code;
    };
    const auto detailed = std::ranges::find_if(all, is_more_detailed);
    const std::size_t chosen =
        detailed == all.end() ? i : static_cast<std::size_t>(detailed - all.begin());
    if (!is_placed[chosen]) {
      is_placed[chosen] = true;
      matches.push_back(all[chosen]);
      apply_hints(evidence, matches.back().finding);
    }
  }
  return matches;
}

constexpr int capture_invalidated = 901;
constexpr int stopped_after_fault = 43;

bool is_among(int value, std::initializer_list<int> values) {
  return std::ranges::count(values, value) > 0;
}

/// An Xid of the driver or the hardware that is serious enough to end a process.
bool is_gpu_failure(const LogFinding& finding) {
  return finding.blame > Blame::program && finding.must_restart == true;
}

bool may_share_gpu(const LogFinding& one, const LogFinding& other) {
  return one.gpus.empty() || other.gpus.empty() ||
         std::ranges::find_first_of(one.gpus, other.gpus) != one.gpus.end();
}

bool explains_xid(const LogFinding& cause, const LogFinding& effect) {
  if (!cause.xid) {
    const bool follows_fault = effect.blame == Blame::program || effect.xid == 45;
    return follows_fault && is_kernel_fault(cause.code);
  }
  if (!may_share_gpu(cause, effect) || cause.blame == Blame::earlier_event) {
    return false;
  }
  const int xid = effect.xid.value_or(0);
  const bool follows_memory_error = (cause.xid == 48 && is_among(xid, {63, 94, 95})) ||
                                    (is_among(*cause.xid, {94, 95}) && xid == 63);
  const bool follows_refused_access =
      cause.xid == 137 && xid == 145 && effect.must_restart == false;
  const bool follows_any =
      effect.blame == Blame::earlier_event && (xid != 45 || cause.must_restart != false);
  return follows_any || follows_memory_error || follows_refused_access ||
         (xid == stopped_after_fault && cause.blame == Blame::program);
}

bool is_capture_error(int code) { return code >= 900 && code <= 908; }

bool explains_code(const Match& cause, int code) {
  const int first = cause.finding.code;
  // These mean that no context can be created, or that the process is exiting.
  const bool is_follow_on = is_among(code, {3, 4, 46, 709, 999});
  if (is_gpu_failure(cause.finding)) {
    return is_follow_on || (is_sticky(code) && code != error_code::device_assert) ||
           code == error_code::invalid_device;
  }
  if (code == capture_invalidated) {
    return is_capture_error(first);
  }
  if (code == error_code::launch_failure) {  // Every fault under compute-sanitizer gives this.
    return is_kernel_fault(first) || is_among(first, {214, 220, 226}) ||
           cause.kind == ReportKind::sanitizer_report;
  }
  if (code == error_code::no_device || code == 303) {
    return is_among(first, {error_code::stub_library, error_code::insufficient_driver,
                            error_code::system_not_ready, error_code::driver_mismatch,
                            error_code::compatibility_unsupported});
  }
  return is_follow_on && is_sticky(first) && first != 999;
}

bool explains_symptom(const Match& cause, CausedBy caused_by) {
  const LogFinding& first = cause.finding;
  const bool lost_context =
      is_sticky(first.code) || is_gpu_failure(first) || first.blame == Blame::program;
  switch (caused_by) {
    case CausedBy::lost_context: return lost_context;
    case CausedBy::lost_context_or_memory:
      return lost_context || is_capture_error(first.code) ||
             is_among(first.code, {error_code::out_of_memory, error_code::no_kernel_image});
    case CausedBy::any_error: return lost_context || first.code != 0;
    case CausedBy::other_symptom:
      return cause.kind == ReportKind::symptom && first.code == 0 &&
             cause.caused_by == CausedBy::nothing;
    default: return false;
  }
}

bool explains(const Match& cause, const Match& effect) {
  switch (effect.kind) {
    case ReportKind::xid: return explains_xid(cause.finding, effect.finding);
    case ReportKind::code: return explains_code(cause, effect.finding.code);
    case ReportKind::symptom: return explains_symptom(cause, effect.caused_by);
    default: return false;
  }
}

/// Among several possible causes, the most serious Xid wins, and otherwise the earliest.
std::pair<bool, Blame> weight_of(const LogFinding& cause) {
  return {is_gpu_failure(cause),
          cause.blame > Blame::program ? cause.blame.value_or(Blame::program) : Blame::program};
}

/// For each match, the index of its root cause, which may be the match itself.
std::vector<std::size_t> first_causes(const std::vector<Match>& matches) {
  std::vector<std::size_t> roots(matches.size());
  std::iota(roots.begin(), roots.end(), 0);
  const bool has_program_xid = std::ranges::any_of(
      matches, [](const Match& each) { return each.finding.blame == Blame::program; });
  const auto may_follow = [&](std::size_t cause, std::size_t effect) {
    const LogFinding& found = matches[effect].finding;
    // The program's own Xid explains its fault, whatever else happened to a GPU.
    const bool is_program_fault =
        has_program_xid && is_kernel_fault(found.code) && found.code != error_code::launch_failure;
    return roots[cause] != effect && !is_program_fault &&
           may_share_gpu(matches[roots[cause]].finding, found) &&
           explains(matches[cause], matches[effect]);
  };
  // Xids go last, when it is known which GPU each error comes from.
  std::vector<std::size_t> order = roots;
  std::ranges::sort(order, {}, [&](std::size_t index) {
    return std::pair(matches[index].kind == ReportKind::xid, index);
  });
  for (const std::size_t effect : order) {
    std::optional<std::size_t> best;
    for (std::size_t cause = 0; cause < matches.size(); ++cause) {
      if (may_follow(cause, effect) &&
          (!best || weight_of(matches[cause].finding) > weight_of(matches[*best].finding))) {
        best = cause;
      }
    }
    std::ranges::replace(roots, effect, std::size_t{roots[best.value_or(effect)]});
  }
  return roots;
}

}  // namespace

Explanation interpret(const Evidence& evidence) {
  const std::vector<Match> matches = matches_in(evidence);
  const std::vector<std::size_t> roots = first_causes(matches);
  std::vector<LogFinding> findings;
  std::vector<bool> is_placed(matches.size());
  for (const std::size_t root : roots) {
    if (is_placed[root]) {
      continue;
    }
    is_placed[root] = true;
    const std::size_t place = findings.size();
    findings.push_back(matches[root].finding);
    for (std::size_t effect = 0; effect < matches.size(); ++effect) {
      if (roots[effect] == root && effect != root) {
        findings.push_back(matches[effect].finding);
        findings.back().follows_from = place;
      }
    }
  }
  if (evidence.hints.contains(Hint::device_side_assertions) && !findings.empty()) {
    findings.front().notes.emplace_back(
        "Setting TORCH_USE_CUDA_DSA at run time does nothing: it is an option for building "
        "PyTorch. PyTorch names it after every CUDA error, with or without an assert.");
  }
  return {findings, evidence.left_out};
}

}  // namespace cufault::explain
