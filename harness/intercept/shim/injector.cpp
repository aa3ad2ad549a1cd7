#include "injector.hpp"

#include <unistd.h>

#include <thread>

#include <cufault/errors/error_codes.hpp>

#include "driver.hpp"

namespace cufault::shim {
namespace {

bool is_real_fault(Effect effect) {
  return effect == Effect::device_assert || effect == Effect::illegal_address;
}

Destination destination_of(const Call& copy) {
  if (copy.to) {
    return *copy.to;
  }
  return is_device_memory(copy.destination) ? Destination::device : Destination::host;
}

}  // namespace

Injector::Injector(const std::vector<Rule>& rules, KernelNames& kernels, SiteList& sites,
                   const Journal& journal)
    : rules_(&rules), kernels_(&kernels), sites_(&sites), journal_(&journal) {
  for (std::size_t index = 0; index < rules.size(); ++index) {
    indices_by_kind_.at(static_cast<std::size_t>(rules[index].kind)).push_back(index);
  }
}

CUresult Injector::apply(const Call& call, const Run& run) {
  std::vector<Pick> picks;
  for (const std::size_t index : indices_for(call.kind).subspan(call.rules_settled)) {
    if (matches(index, call)) {
      const std::uint64_t ordinal = ++shared(journal_->counters().rules.at(index).matched);
      if (const Rule& rule = (*rules_)[index]; is_due(rule, ordinal)) {
        picks.push_back({&rule, index, ordinal});
      }
    }
  }
  return picks.empty() ? run() : carry_out(picks, call, run);
}

bool Injector::matches(std::size_t index, const Call& call) const {
  const Rule& rule = (*rules_)[index];
  // The dearest questions come last.
  return (!rule.size || (call.bytes && rule.size->holds(*call.bytes))) &&
         (!damages_data(rule.effect) ||
          (call.is_linear && damage_for(rule, call.bytes.value_or(0), 0))) &&
         (rule.kernel.empty() || kernels_->of(call.kernel).named_by[index]) &&
         (!rule.to || *rule.to == destination_of(call)) &&
         (!rule.site || *rule.site == sites_->id_of(call));
}

CUresult Injector::carry_out(const std::vector<Pick>& picks, const Call& call, const Run& run) {
  CUresult result = CUDA_SUCCESS;
  for (const Pick& pick : picks) {
    result = result == CUDA_SUCCESS ? act_before(pick, call) : result;
  }
  result = result == CUDA_SUCCESS ? run() : result;
  for (const Pick& pick : picks) {
    result = result == CUDA_SUCCESS ? act_after(pick, call) : result;
  }
  return result;
}

CUresult Injector::act_before(const Pick& pick, const Call& call) {
  const Rule& rule = *pick.rule;
  if (rule.effect == Effect::error) {
    log(pick, call);
    const auto error = static_cast<CUresult>(rule.error);
    if (is_sticky(rule.error)) {
      lasting_error_ = error;
    }
    return error;
  }
  if (rule.effect == Effect::delay) {
    log(pick, call);
    std::this_thread::sleep_for(rule.delay);
  }
  // A copy or a sync meets the fault of a kernel before it.
  return is_real_fault(rule.effect) && call.kind != CallKind::launch ? cause_fault(pick, call)
                                                                     : CUDA_SUCCESS;
}

CUresult Injector::act_after(const Pick& pick, const Call& call) {
  const Rule& rule = *pick.rule;
  if (is_real_fault(rule.effect) && call.kind == CallKind::launch) {
    return cause_fault(pick, call);
  }
  const auto damage = damages_data(rule.effect)
                          ? damage_for(rule, call.bytes.value_or(0), pick.ordinal)
                          : std::nullopt;
  if (!damage) {
    return CUDA_SUCCESS;
  }
  const CUresult spoiled = harm_.spoil(call, *damage);
  if (spoiled == CUDA_SUCCESS) {
    log(pick, call, damage->offset);
  } else if (!is_sticky(spoiled)) {
    journal_->trouble("'" + rule.text + "' could not spoil a copy", spoiled);
  }
  return CUDA_SUCCESS;
}

CUresult Injector::cause_fault(const Pick& pick, const Call& call) {
  const std::string failure = "'" + pick.rule->text + "' could not cause its fault";
  if (is_under_mps()) {
    journal_->add(log_entry::trouble(failure + ": " + std::string(describe(Unfenced::mps))));
    return CUDA_SUCCESS;
  }
  const CUresult queued = harm_.queue_fault(pick.rule->effect, call.queue());
  if (queued != CUDA_SUCCESS && !is_kernel_fault(queued)) {
    journal_->trouble(failure, queued);
    return CUDA_SUCCESS;
  }
  log(pick, call);
  // An event's sync would not wait for the fault, and a query waits for nothing.
  const bool must_wait = call.kind == CallKind::sync && !is_capturing(call.queue());
  return queued == CUDA_SUCCESS && must_wait ? driver().wait_for_stream(call.queue()) : queued;
}

void Injector::log(const Pick& pick, const Call& call,
                   std::optional<std::uint64_t> damaged_byte) const {
  if (++shared(journal_->counters().rules.at(pick.index).fired) <= ShimLog::max_entries) {
    journal_->add(log_entry::of(Firing{.rule = pick.index,
                                       .ordinal = pick.ordinal,
                                       .process = getpid(),
                                       .damaged_byte = damaged_byte,
                                       .site = sites_->describe(call)}));
  }
}

}  // namespace cufault::shim
