#include "follow_on_errors.hpp"

#include <algorithm>
#include <initializer_list>
#include <numeric>
#include <optional>
#include <utility>

#include <cufault/errors/error_codes.hpp>

namespace cufault::explain {
namespace {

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
    case ReportKind::symptom: return explains_symptom(cause, effect.caused_by);
    default: return false;
  }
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
  const bool has_program_xid = std::ranges::any_of(
      matches, [](const Match& each) { return each.finding.blame == Blame::program; });
  const auto may_follow = [&](std::size_t cause, std::size_t effect) {
    const LogFinding& found = matches[effect].finding;
    // The program's own Xid explains its fault, whatever else happened to a GPU.
    const bool is_program_fault = has_program_xid && matches[cause].kind == ReportKind::xid &&
                                  is_kernel_fault(found.code) &&
                                  found.code != error_code::launch_failure;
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

}  // namespace cufault::explain
