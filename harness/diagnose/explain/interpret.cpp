#include <algorithm>
#include <cstddef>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/explain.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/errors/error_table.hpp>

#include "advice.hpp"
#include "evidence.hpp"
#include "follow_on_errors.hpp"
#include "incidents.hpp"
#include "symptoms.hpp"

namespace cufault::explain {
namespace {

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

void add_note_on_boot(const Occurrence& occurrence, LogFinding& finding) {
  const auto& time = occurrence.period.from;
  if (finding.code == error_code::driver_mismatch && time && time->clock == Clock::uptime &&
      time->seconds < 5 * minute) {
    finding.notes.emplace_back(
        "The machine had only just booted, so another reboot will not help: the old module is in "
        "the initramfs, or the new one was not built for this kernel.");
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

Match match_for(const History& history, const Occurrence& occurrence) {
  Match match{.history = &history, .occurrence = &occurrence, .kind = occurrence.kind};
  LogFinding& finding = match.finding;
  switch (occurrence.kind) {
    case ReportKind::code: finding = finding_for_bare_code(occurrence); break;
    case ReportKind::xid: finding = finding_for_xid(occurrence); break;
    case ReportKind::sxid: describe_sxid(occurrence, finding); break;
    case ReportKind::assertion:
      finding = finding_for_code(error_code::device_assert);
      describe_assert(occurrence, finding);
      break;
    case ReportKind::sanitizer_report:
      finding = finding_for_code(code_of_report(occurrence));
      describe_report(occurrence, finding);
      break;
    case ReportKind::fence_report:
      finding = finding_for_code(occurrence.value);
      describe_fence_report(occurrence, finding);
      break;
    case ReportKind::symptom: {
      const Symptom& symptom = symptoms()[static_cast<std::size_t>(occurrence.value)];
      finding = finding_for_code(symptom.code);
      describe_symptom(occurrence, finding);
      match.topic = symptom.topic;
      match.caused_by = symptom.caused_by;
    }
  }
  finding.count = occurrence.count;
  finding.first = occurrence.first;
  finding.hosts = {occurrence.hosts.begin(), occurrence.hosts.end()};
  add_note_on_boot(occurrence, finding);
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

/// Counts each torn assert with the best-preserved one that it is a copy of.
void merge_torn_asserts(std::vector<Match>& matches) {
  std::vector<Match*> asserts;
  for (Match& match : matches) {
    if (match.kind == ReportKind::assertion) {
      asserts.push_back(&match);
    }
  }
  std::ranges::sort(asserts, {}, [](const Match* each) {
    const Occurrence& occurrence = *each->occurrence;
    return std::tuple(occurrence.is_torn, ~occurrence.count, occurrence.detail.size(),
                      occurrence.order);
  });
  for (auto copy = asserts.begin(); copy != asserts.end(); ++copy) {
    const auto original = std::find_if(asserts.begin(), copy, [&](const Match* each) {
      return each->finding.count > 0 && is_torn_copy(*(*copy)->occurrence, *each->occurrence) &&
             are_simultaneous(**copy, *each);
    });
    if (original != copy) {
      (*original)->finding.count += std::exchange((*copy)->finding.count, 0);
    }
  }
  std::erase_if(matches, [](const Match& match) { return match.finding.count == 0; });
}

/// In log order. An error's bare code is merged into any more detailed report of that error.
std::vector<Match> matches_in(const Evidence& evidence) {
  std::vector<Match> all;
  for (const auto& [key, history] : evidence.errors) {
    for (const Occurrence& occurrence : history) {
      all.push_back(match_for(history, occurrence));
    }
  }
  std::ranges::sort(all, {}, [](const Match& match) { return match.occurrence->order; });
  merge_torn_asserts(all);
  std::vector<Match> matches;
  std::vector<bool> is_placed(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    // A more detailed report of the same error replaces the bare code, at the code's position.
    // The fence's report is not the program's, whose own error follows from it.
    const auto is_more_detailed = [&](const Match& other) {
      return all[i].kind == ReportKind::code && other.kind != ReportKind::code &&
             other.kind != ReportKind::fence_report && other.finding.code == all[i].finding.code &&
             are_simultaneous(all[i], other) && may_share_host(all[i], other);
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

/// Adds the match to `findings`, or to the count of the same error there.
void add_to_group(const Match& match, std::map<const History*, std::size_t>& places,
                  std::vector<LogFinding>& findings) {
  const auto [place, is_new] = places.emplace(match.history, findings.size());
  if (is_new) {
    findings.push_back(match.finding);
    return;
  }
  LogFinding& finding = findings[place->second];
  finding.count += match.finding.count;
  for (const std::string& gpu : match.finding.gpus) {
    if (std::ranges::count(finding.gpus, gpu) == 0) {
      finding.gpus.push_back(gpu);
    }
  }
}

/// The current or the earlier causes, each with its follow-on errors. A cause that came back is
/// listed once.
void add_causes(const std::vector<Match>& matches, const std::vector<std::size_t>& roots,
                bool are_earlier, std::vector<LogFinding>& findings) {
  std::set<const History*> listed;
  for (const std::size_t root : roots) {
    const Match& cause = matches[root];
    if (cause.finding.is_earlier != are_earlier || !listed.insert(cause.history).second) {
      continue;
    }
    const std::size_t place = findings.size();
    std::map<const History*, std::size_t> places;
    add_to_group(cause, places, findings);
    for (std::size_t i = 0; i < matches.size(); ++i) {
      const Match& other = matches[roots[i]];
      if (i != root && other.history == cause.history && other.finding.is_earlier == are_earlier) {
        add_to_group(matches[i], places, findings);
      }
    }
    for (LogFinding& effect : std::span(findings).subspan(place + 1)) {
      effect.follows_from = place;
      effect.is_earlier = are_earlier;
    }
  }
}

}  // namespace

Explanation interpret(const Evidence& evidence) {
  std::vector<Match> matches = matches_in(evidence);
  const std::vector<std::size_t> roots = first_causes(matches);
  mark_incidents(matches, roots);
  std::vector<LogFinding> findings;
  add_causes(matches, roots, false, findings);
  add_causes(matches, roots, true, findings);
  if (evidence.hints.contains(Hint::device_side_assertions) && !findings.empty()) {
    findings.front().notes.emplace_back(
        "Setting TORCH_USE_CUDA_DSA at run time does nothing: it is an option for building "
        "PyTorch. PyTorch mentions it after every CUDA error, with or without an assert.");
  }
  return {findings, evidence.left_out};
}

}  // namespace cufault::explain
