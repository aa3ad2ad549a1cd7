#include "interpret.hpp"

#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/errors/error_table.hpp>

#include "assert_reading.hpp"
#include "memory_reading.hpp"
#include "sanitizer_reading.hpp"

namespace cufault::explain {
namespace {

LogFinding finding_for_code(int code) {
  LogFinding finding{.code = code};
  if (const ErrorFacts* const facts = code == 0 ? nullptr : find_error(code)) {
    apply({facts->message, facts->cause, facts->remedy, facts->cases}, finding);
    finding.must_restart = is_sticky(code);
    // Nothing in the host's code leads to a context that is lost.
    if (facts->effect == ErrorEffect::kernel_fault) {
      finding.trace = Trace::late;
    } else if (facts->effect != ErrorEffect::context_lost) {
      finding.trace = Trace::right;
    }
  }
  return finding;
}

void add_note_on_number(const Sighting& sighting, LogFinding& finding) {
  const int number = sighting.printed_number.value_or(0);
  const int old_meaning = code_for_old_number(number);
  if (old_meaning == finding.code) {
    finding.notes.push_back(concat(
        number, " was this error's number before CUDA 10.1. Today it is ", finding.code, '.'));
  } else if (old_meaning != 0 && sighting.by_number_alone) {
    finding.notes.push_back(
        concat("From a runtime before CUDA 10.1, ", number, " is ", error_name(old_meaning), '.'));
  }
}

LogFinding finding_for_bare_code(const Sighting& sighting) {
  LogFinding finding = finding_for_code(sighting.value);
  add_note_on_number(sighting, finding);
  if (finding.code == error_code::device_assert && sighting.first) {
    finding.remedy =
        "This log lacks the assert's own line, which names the kernel and the condition. It goes "
        "to the process's standard error: look in the terminal, the notebook server's log or the "
        "rank's own file. To get that line and the right stack trace, run again with "
        "CUDA_LAUNCH_BLOCKING=1 and 2>&1. The same step on the CPU often gives a plain message.";
  }
  return finding;
}

LogFinding finding_for_xid(const Sighting& sighting) {
  const XidFacts facts = xid_facts(sighting.value);
  LogFinding finding{
      .xid = facts.xid, .blame = facts.blame, .gpus = {sighting.gpus.begin(), sighting.gpus.end()}};
  apply({facts.title, facts.cause, facts.remedy, facts.cases}, finding);
  const bool is_known = std::ranges::count(xid_table(), facts.xid, &XidFacts::xid) > 0;
  if (is_known && (facts.ends_work || facts.blame != Blame::earlier_event)) {
    finding.must_restart = facts.ends_work && sighting.detail != nonfatal;
  }
  return finding;
}

Clue clue_for(const Sighting& sighting) {
  Clue clue{.sign = sighting.sign};
  LogFinding& finding = clue.finding;
  switch (sighting.sign) {
    case Sign::code: finding = finding_for_bare_code(sighting); break;
    case Sign::xid: finding = finding_for_xid(sighting); break;
    case Sign::assertion:
      finding = finding_for_code(error_code::device_assert);
      describe_assert(sighting, finding);
      break;
    case Sign::sanitizer_report:
      finding = finding_for_code(code_of_report(sighting));
      describe_report(sighting, finding);
      break;
    case Sign::symptom: {
      const Symptom& symptom = symptoms()[static_cast<std::size_t>(sighting.value)];
      finding = finding_for_code(symptom.code);
      finding.status = symptom.status;
      apply(symptom.advice, finding);
      if (symptom.code == error_code::out_of_memory) {
        describe_memory(sighting.from_phrase, finding);
      }
      clue.may_echo = symptom.may_echo;
    }
  }
  finding.count = sighting.count;
  finding.first = sighting.first;
  return clue;
}

/// What the rest of the log says of how the program was run.
void heed_hints(const Evidence& evidence, LogFinding& finding) {
  if (finding.trace == Trace::late && evidence.has(Hint::launches_block)) {
    // PyTorch warns of late errors only if it has not seen the variable.
    if (evidence.has(Hint::errors_come_late)) {
      finding.notes.emplace_back(
          "The log has CUDA_LAUNCH_BLOCKING=1, but the process did not heed it. It must be in the "
          "environment before CUDA starts.");
    } else {
      finding.trace = Trace::right;
    }
  }
}

}  // namespace

std::vector<Clue> interpret(const Evidence& evidence) {
  std::vector<Clue> all(evidence.sightings().size());
  std::ranges::transform(evidence.sightings(), all.begin(), clue_for);
  std::vector<Clue> clues;
  std::vector<bool> is_placed(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    // The fuller reports take the place of the bare code, if that came first.
    const auto is_fuller = [&](const Clue& other) {
      return all[i].sign == Sign::code && other.sign != Sign::code &&
             other.finding.code == all[i].finding.code;
    };
    const auto fuller = std::ranges::find_if(all, is_fuller);
    const std::size_t chosen =
        fuller == all.end() ? i : static_cast<std::size_t>(fuller - all.begin());
    if (!is_placed[chosen]) {
      is_placed[chosen] = true;
      clues.push_back(all[chosen]);
      heed_hints(evidence, clues.back().finding);
    }
  }
  return clues;
}

}  // namespace cufault::explain
