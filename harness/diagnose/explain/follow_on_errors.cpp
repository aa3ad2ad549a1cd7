#include "follow_on_errors.hpp"

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include <cufault/errors/error_codes.hpp>

#include "incidents.hpp"

namespace cufault::explain {
namespace {

constexpr int capture_invalidated = 901;
constexpr int stopped_after_fault = 43;

bool is_among(int value, std::initializer_list<int> values) {
  return std::ranges::count(values, value) > 0;
}

/// A problem of the machine, which lasts until someone fixes it.
bool is_setup_problem(const Match& match) {
  return match.topic == Topic::driver || match.topic == Topic::fabric ||
         match.topic == Topic::container;
}

/// The codes of a process that finds no working GPU.
bool is_missing_gpu(int code) {
  return is_among(code, {3, 46, error_code::no_device, error_code::invalid_device,
                         error_code::system_not_ready, 999});
}

bool explains_xid(const LogFinding& cause, const LogFinding& effect) {
  if (cause.sxid) {
    return is_gpu_failure(cause) && (effect.xid == 74 || effect.blame == Blame::earlier_event);
  }
  if (!cause.xid) {
    const bool follows_fault = effect.blame == Blame::program || effect.xid == 45;
    return follows_fault && is_kernel_fault(cause.code);
  }
  if (cause.blame == Blame::earlier_event) {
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
           is_missing_gpu(code);
  }
  if (is_setup_problem(cause)) {
    return cause.topic == Topic::fabric
               ? is_among(code, {3, error_code::system_not_ready})
               : is_missing_gpu(code) ||
                     is_among(code, {error_code::insufficient_driver, 303, 304});
  }
  if (cause.kind == ReportKind::fence_report && code == first) {
    return true;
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

bool explains_symptom(const Match& cause, const Match& effect) {
  const LogFinding& first = cause.finding;
  if (cause.topic != Topic::none && cause.topic == effect.topic &&
      cause.caused_by < effect.caused_by) {
    return true;
  }
  const bool lost_context =
      is_sticky(first.code) || is_gpu_failure(first) || first.blame == Blame::program;
  switch (effect.caused_by) {
    case CausedBy::gpu_failure: return is_setup_problem(effect) && is_gpu_failure(first);
    case CausedBy::lost_context: return lost_context;
    case CausedBy::lost_context_or_memory:
      return lost_context || is_capture_error(first.code) ||
             is_among(first.code, {error_code::out_of_memory, error_code::no_kernel_image});
    case CausedBy::any_error:
    case CausedBy::any_error_or_timeout:
      return lost_context || first.code != 0 ||
             (cause.topic != effect.topic && (first.may_hide_fault || is_setup_problem(cause)));
    default: return false;
  }
}

/// An assert's own line says more than the fence can. A fault with no line may be the GPU's.
bool explains_fence_report(const Match& cause, const LogFinding& effect) {
  if (cause.kind == ReportKind::assertion) {
    return effect.code == error_code::device_assert;
  }
  return is_gpu_failure(cause.finding) && !effect.source.line && explains_code(cause, effect.code);
}

bool explains(const Match& cause, const Match& effect) {
  switch (effect.kind) {
    case ReportKind::xid: return explains_xid(cause.finding, effect.finding);
    case ReportKind::code: return explains_code(cause, effect.finding.code);
    case ReportKind::fence_report: return explains_fence_report(cause, effect.finding);
    case ReportKind::symptom: return explains_symptom(cause, effect);
    case ReportKind::sxid: return cause.finding.xid == 79;  // A lost GPU takes its links down.
    default: return false;
  }
}

/// How long after its cause an effect can appear.
std::int64_t max_delay(const Match& cause, const Match& effect) {
  const bool finds_gpu_gone =
      is_missing_gpu(effect.finding.code) || is_setup_problem(effect) || effect.finding.xid == 154;
  if (cause.occurrence->period.reboot_line == 0) {
    if (is_setup_problem(cause)) {
      return std::numeric_limits<std::int64_t>::max();
    }
    const bool needs_reset =
        !cause.finding.xid || xid_action(*cause.finding.xid, "") == XidAction::drain;
    if (is_gpu_failure(cause.finding) && needs_reset && finds_gpu_gone) {
      return few_days;
    }
  }
  const bool has_waited = effect.topic == Topic::nccl && effect.caused_by >= CausedBy::any_error &&
                          effect.finding.status.empty();
  return (is_survivable(cause.finding) ? 2 * minute : incident_gap) +
         (has_waited ? effect.occurrence->ranks.seconds_waited() : 0);
}

/// Only NCCL carries a failure from one host to another.
bool is_within_reach(const Match& cause, const Match& effect) {
  return (effect.topic == Topic::nccl || may_share_host(cause, effect)) &&
         may_share_gpu(cause, effect) && !is_long_before(cause, effect, max_delay(cause, effect)) &&
         !is_long_before(effect, cause);
}

/// The program's own Xid explains its fault, whatever else happened to a GPU.
bool has_own_xid(const Match& fault, const std::vector<Match>& matches) {
  return is_kernel_fault(fault.finding.code) && fault.finding.code != error_code::launch_failure &&
         std::ranges::any_of(matches, [&](const Match& each) {
           return each.finding.blame == Blame::program && is_within_reach(each, fault);
         });
}

/// Among several possible causes, the most serious Xid wins, and otherwise the earliest.
std::pair<bool, Blame> weight_of(const LogFinding& cause) {
  return {is_gpu_failure(cause),
          cause.blame > Blame::program ? cause.blame.value_or(Blame::program) : Blame::program};
}

}  // namespace

std::vector<std::size_t> first_causes(const std::vector<Match>& matches) {
  std::vector<std::size_t> roots(matches.size());
  std::iota(roots.begin(), roots.end(), 0);
  const auto may_follow = [&](std::size_t cause, std::size_t effect) {
    const Match& root = matches[roots[cause]];
    return roots[cause] != effect && explains(matches[cause], matches[effect]) &&
           is_within_reach(matches[cause], matches[effect]) &&
           may_share_gpu(root, matches[effect]) &&
           (matches[effect].topic == Topic::nccl || may_share_host(root, matches[effect]));
  };
  // Xids go last, when it is known which GPU each error comes from.
  std::vector<std::size_t> order = roots;
  std::ranges::sort(order, {}, [&](std::size_t index) {
    return std::pair(is_from_kernel(matches[index].kind), index);
  });
  for (const std::size_t effect : order) {
    const bool is_program_fault = has_own_xid(matches[effect], matches);
    std::optional<std::size_t> best;
    for (std::size_t cause = 0; cause < matches.size(); ++cause) {
      if (!(is_program_fault && is_from_kernel(matches[cause].kind)) && may_follow(cause, effect) &&
          (!best || weight_of(matches[cause].finding) > weight_of(matches[*best].finding))) {
        best = cause;
      }
    }
    std::ranges::replace(roots, effect, std::size_t{roots[best.value_or(effect)]});
  }
  return roots;
}

}  // namespace cufault::explain
