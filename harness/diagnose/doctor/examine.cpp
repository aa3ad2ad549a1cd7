#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_table.hpp>
#include <cufault/errors/xid_table.hpp>
#include <cufault/model/conclusion.hpp>

#include "checks.hpp"

namespace cufault::doctor {
namespace {

/// Removes the sentences of a table's remedy that only say to run `cufault doctor`.
std::string without_doctor_advice(std::string_view remedy) {
  std::string kept;
  while (!remedy.empty()) {
    const std::size_t end = std::min(remedy.find(". "), remedy.size());
    const std::string_view sentence = remedy.substr(0, end + 2);
    kept += sentence.find("cufault doctor") == std::string_view::npos ? sentence : "";
    remedy.remove_prefix(sentence.size());
  }
  return kept.substr(0, kept.find_last_not_of(' ') + 1);
}

template <class Entry>
Check filled_from(const Entry& entry, Check check) {
  if (check.cause.empty()) {
    check.cause = entry.cause;
  }
  if (check.remedy.empty()) {
    check.remedy = without_doctor_advice(entry.remedy);
  }
  if (check.remedy.empty()) {
    check.remedy = "Look for the cause in the kernel log.";
    check.commands = {explain_kernel_log};
  }
  check.cases = split(entry.cases, ' ');
  return check;
}

/// The topics that have a check of that status.
std::vector<std::string> topics_with(Status status, const Checks& checks) {
  std::vector<std::string> names;
  for (const Check& check : checks) {
    if (check.status == status && std::ranges::count(names, name_of(check.topic)) == 0) {
      names.emplace_back(name_of(check.topic));
    }
  }
  return names;
}

std::string headline_of(const Checks& checks, Status worst, const Rules& rules) {
  if (worst == Status::no_gpu) {
    return concat("No GPU.", rules.allow_no_gpu ? "" : no_gpu_advice);
  }
  std::vector<std::string> sentences;
  const auto add_sentence = [&](Status status, const char* opening) {
    if (const auto topics = topics_with(status, checks); !topics.empty()) {
      sentences.push_back(concat(opening, ": ", join(topics, ", "), '.'));
    }
  };
  if (worst < Status::no_gpu) {
    sentences.emplace_back("No problem found.");
  }
  add_sentence(Status::unhealthy, "Unhealthy");
  add_sentence(Status::problem, "Problems");
  add_sentence(Status::unknown, "Unknown");
  return join(sentences, " ");
}

int exit_code_of(Status worst, const Rules& rules) {
  switch (worst) {
    case Status::unhealthy: return exit_code::unhealthy;
    case Status::problem: return exit_code::finding;
    case Status::no_gpu: return rules.allow_no_gpu ? exit_code::ok : exit_code::nothing_tested;
    default: return exit_code::ok;
  }
}

}  // namespace

Check explained_by(int error, Check check) {
  // The table attributes a non-sticky error to a program's mistake, and the probe has made none.
  const ErrorFacts* const entry = find_error(error);
  const bool applies = entry != nullptr && entry->effect != ErrorEffect::passing;
  return filled_from(applies ? *entry : ErrorFacts{}, std::move(check));
}

Check explained_by_xid(int xid, Check check) {
  return filled_from(xid_facts(xid), std::move(check));
}

std::vector<NvmlCard> reachable_cards(const Facts& facts) {
  std::vector<NvmlCard> cards = facts.nvml.cards;
  std::erase_if(cards, [](const NvmlCard& card) { return card.status != nvml_status::success; });
  return cards;
}

Examination examine(const Facts& facts, const Rules& rules) {
  Examination examination;
  const auto add = [&](Topic topic, Checks checks) {
    for (Check& check : checks) {
      check.topic = topic;
      examination.worst = std::max(examination.worst, check.status);
      examination.checks.push_back(std::move(check));
    }
  };
  add(Topic::gpu, check_gpus(facts));
  add(Topic::driver, check_driver(facts));
  add(Topic::libcuda, check_libcuda(facts));
  add(Topic::runtime, check_runtimes(facts));
  add(Topic::nvcc, check_nvcc(facts));
  add(Topic::cmake, check_caches(facts));
  add(Topic::mps, check_mps(facts));
  add(Topic::mig, check_mig(facts));
  add(Topic::peers, check_peers(facts));
  add(Topic::xids, check_xids(facts, rules.recent));
  examination.headline = headline_of(examination.checks, examination.worst, rules);
  examination.exit_code = exit_code_of(examination.worst, rules);
  return examination;
}

}  // namespace cufault::doctor
