#pragma once

#include <compare>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <cufault/shake/investigation.hpp>
#include <cufault/trace/repeatability.hpp>

namespace cufault {

struct ShakenRun : ObservedRun {
  ShakenRun(ObservedRun observed, Perturbation made);

  /// Gives its sites' frames their names, which is slow.
  void name_sites();

  Perturbation perturbation;
  Trace trace;
  Values values;
  bool has_names = false;
};

/// An UnorderedPair by its sites' IDs.
struct PairIds {
  PairIds(const Trace& trace, const UnorderedPair& pair)
      : earlier(trace.id_of(pair.earlier)),
        later(trace.id_of(pair.later)),
        allocation(trace.id_of(pair.allocation)) {}

  std::uint64_t earlier;
  std::uint64_t later;
  std::uint64_t allocation;

  auto operator<=>(const PairIds&) const = default;
};

/// Where a change began, in the reference's trace or in the perturbed run's.
struct Lead {
  const Trace* trace = nullptr;
  Mismatch origin{};
  std::optional<Mismatch> result{};
};

/// How a perturbed run differs from the reference.
struct Symptom {
  enum class Kind {
    result,   ///< One that repeats has changed.
    outlier,  ///< One that varies has changed by far more than that.
    fault,
    other,  ///< Its exit status, or what it printed or wrote.
  };

  Kind kind = Kind::result;
  std::string text{};
  std::vector<Lead> leads{};  ///< The earliest first.
};

/// The first run, and what further runs with nothing changed have shown to vary.
class Reference {
 public:
  Reference(ShakenRun first, std::set<std::uint64_t> ignored_sites);

  [[nodiscard]] ShakenRun& run() { return first_; }
  [[nodiscard]] const ShakenRun& run() const { return first_; }

  /// Returns the origins of the results that vary. They point into the two runs.
  std::vector<VaryingOrigin> learn(const ShakenRun& again);

  /// For a change that turned out to be harmless.
  void excuse(const Trace& trace, const TraceEntry& entry);
  void note_varying_inputs() { inputs_vary_ = true; }

  [[nodiscard]] std::optional<Symptom> find_symptom(const ShakenRun& run) const;

  /// Whether the runs part at an operation that only one has, and not at a value.
  [[nodiscard]] bool parts_by_other_work(const ShakenRun& run) const;

  [[nodiscard]] bool writes(std::uint64_t site, std::uint64_t allocation) const {
    return written_.contains({site, allocation});
  }

  /// Those of which at least one changes the buffer.
  [[nodiscard]] std::set<PairIds> conflicts() const;

  [[nodiscard]] bool compares_output() const { return outputs_.has_value(); }

  /// Whether results lie in memory that the host reads unseen, and no output can stand for them.
  [[nodiscard]] bool lacks_stable_output() const;

 private:
  [[nodiscard]] std::vector<Lead> find_leads(const ShakenRun& run, bool counts_shared_memory) const;
  [[nodiscard]] std::optional<Symptom> find_outlier_in(const ShakenRun& run) const;
  [[nodiscard]] std::optional<Lead> find_first_new_nan(const Trace& trace) const;
  [[nodiscard]] bool is_ignored(const Lead& lead) const;

  ShakenRun first_;
  std::set<std::uint64_t> ignored_sites_;
  Noise known_;
  Noise noise_;
  std::vector<Values> values_;
  std::optional<ExpectedResults> outputs_;
  std::set<SiteAndBuffer> written_;
  std::map<SiteAndBuffer, std::uint32_t> found_;  ///< See checksum::Sum.
  bool inputs_vary_ = false;
};

}  // namespace cufault
