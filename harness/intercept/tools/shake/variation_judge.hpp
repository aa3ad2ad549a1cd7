#pragma once

#include <set>

#include "shake_state.hpp"

namespace cufault {

/// Judges results that vary with nothing changed: rounding, an error, or inputs that vary.
class VariationJudge {
 public:
  explicit VariationJudge(ShakeState& state) : state_(&state) {}

  /// Each origin's site once. It makes further runs, to compare the values in the origin's buffer.
  void judge(const ShakeState::Repeat& repeat);

 private:
  void judge_kernel(const VaryingOrigin& origin, Deviation deviation, const ShakenRun& again);
  void add_not_repeatable(const VaryingOrigin& origin, bool is_error);

  ShakeState* state_;
  std::set<std::uint64_t> judged_sites_;
};

}  // namespace cufault
