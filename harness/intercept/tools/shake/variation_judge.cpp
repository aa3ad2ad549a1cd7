#include "variation_judge.hpp"

#include <utility>

#include "explanations.hpp"

namespace cufault {

void VariationJudge::judge(const ShakeState::Repeat& repeat) {
  std::vector<VaryingOrigin> kernels;
  std::vector<ValuesKey> keys;
  for (const VaryingOrigin& origin : repeat.origins) {
    const ValuesKey key = key_of(*origin.trace, origin.mismatch.entry);
    if (state_->ignores(key.site) || !judged_sites_.insert(key.site).second) {
      continue;
    }
    state_->name_sites_of(*origin.trace);
    if (origin.cause == Variation::kernel) {
      kernels.push_back(origin);
      keys.push_back(key);
    } else {
      state_->reference().note_varying_inputs();
      add_not_repeatable(origin, false);
    }
  }
  if (kernels.empty()) {
    return;
  }
  // Two of these runs must differ there.
  constexpr int max_runs = 3;
  const Values& first = state_->repeat(keys).run->values;
  for (int runs = 2; runs <= max_runs && !kernels.empty(); ++runs) {
    const Values& other = state_->repeat(keys).run->values;
    std::erase_if(kernels, [&](const VaryingOrigin& origin) {
      const TraceEntry& entry = origin.mismatch.entry;
      const Deviation deviation =
          deviation_between(first, other, key_of(*origin.trace, entry),
                            declared_type(origin.trace->site(entry.site), entry));
      if (deviation != Deviation::none || runs == max_runs) {
        judge_kernel(origin, deviation, *repeat.run);
      }
      return deviation != Deviation::none;
    });
  }
}

void VariationJudge::judge_kernel(const VaryingOrigin& origin, Deviation deviation,
                                  const ShakenRun& again) {
  const TraceSite& site = origin.trace->site(origin.mismatch.entry.site);
  // A library's buffer may be a workspace, and a graph has many kernels. Then the result decides.
  const bool is_own_kernel = site.kind == OperationKind::launch && !site.is_library;
  if (deviation == Deviation::none || (deviation == Deviation::gross && !is_own_kernel)) {
    deviation = origin.result ? deviation_between(state_->reference().run().values, again.values,
                                                  key_of(*origin.trace, origin.result->entry))
                              : Deviation::none;
  }
  if (is_harmless(deviation)) {
    state_->add(harmless_noise(*origin.trace, origin.mismatch.entry, deviation), {});
  } else {
    add_not_repeatable(origin, deviation == Deviation::gross && site.kind == OperationKind::launch);
  }
}

void VariationJudge::add_not_repeatable(const VaryingOrigin& origin, bool is_error) {
  ToolFinding finding = not_repeatable(origin);
  finding.details["site"] = site_id_text(finding.site.id);
  if (is_error) {
    finding.details["proof"] =
        "with nothing changed, it differs between runs by more than rounding";
  } else {
    state_->add_doubt("Could not judge the results that vary. " + finding.details["fix"]);
  }
  finding.failed = is_error;
  state_->add(std::move(finding), {});
}

}  // namespace cufault
