#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <string_view>
#include <tuple>

#include <cufault/base/text.hpp>
#include <cufault/trace/matching.hpp>
#include <cufault/trace/repeatability.hpp>
#include <cufault/trace/wording.hpp>

namespace cufault {
namespace {

struct LibrarySetting {
  std::string_view library;  ///< The start of its file's name.
  const char* fix;
};

constexpr const char* pytorch_setting =
    "Call torch.use_deterministic_algorithms(True), and set CUBLAS_WORKSPACE_CONFIG=:4096:8.";

constexpr auto library_settings = std::to_array<LibrarySetting>({
    {"libtorch", pytorch_setting},
    {"libcudnn",
     "Choose cuDNN's deterministic algorithms. In PyTorch, call "
     "torch.use_deterministic_algorithms(True), and leave torch.backends.cudnn.benchmark off."},
    {"libcublas",
     "Set CUBLAS_WORKSPACE_CONFIG=:4096:8, and do not allow atomics with cublasSetAtomicsMode."},
    {"libcusparse", "Choose the algorithm that cuSPARSE documents as deterministic."},
    {"libnccl", "Fix the algorithm, as with NCCL_ALGO=Ring and NCCL_PROTO=Simple."},
    {"xla_", "Set XLA_FLAGS=--xla_gpu_deterministic_ops=true."},
});

Variation cause_of(const Trace& trace, const TraceEntry& entry, const Trace& other) {
  static const RE2 draws_numbers("(?i)philox|curand|distribution_|dropout|randperm|threefry");
  const TraceSite& site = trace.site(entry.site);
  const std::optional<Mismatch> counterpart = find_counterpart(trace, entry, other);
  if (!counterpart) {
    return Variation::other_work;
  }
  if (is_from_host(site.kind) || site.kind == OperationKind::download) {
    return is_from_host(site.kind) ? Variation::upload : Variation::unseen;
  }
  if (RE2::PartialMatch(site.site.kernel, draws_numbers)) {
    return Variation::seed;
  }
  return counterpart->entry.scalars != entry.scalars ? Variation::arguments : Variation::kernel;
}

/// The origins of its results that vary. If nothing reaches the host, any buffer may be a result.
std::vector<VaryingOrigin> origins_in(const Divergence& divergence, const Trace& trace) {
  std::vector<VaryingOrigin> origins;
  origins.reserve(divergence.results.size());
  for (const DifferentResult& each : divergence.results) {
    origins.push_back({&trace, each.origin, each.result});
  }
  for (const Mismatch& each : trace.results() == 0 ? divergence.origins : std::vector<Mismatch>()) {
    origins.push_back({&trace, each});
  }
  return origins;
}

/// After one run has done more work than the other, as in a loop that ends by the clock, a kernel
/// has other inputs although each of their checksums is in both traces.
void blame_other_work_first(std::vector<VaryingOrigin>& origins) {
  const auto first = std::ranges::find(origins, Variation::other_work, &VaryingOrigin::cause);
  if (first != origins.end()) {
    std::erase_if(origins, [from = first->mismatch.operation](const VaryingOrigin& each) {
      return each.cause != Variation::other_work && each.mismatch.operation >= from;
    });
  }
}

}  // namespace

Repetition compare_repeats(const Trace& first, const Trace& again, const Noise& known,
                           bool counts_shared_memory) {
  Repetition repetition{known};
  Noise& noise = repetition.noise;
  noise.add({.reordered_sites = find_reordered_sites(first, again)});
  TraceComparison comparison = compare_traces(first, again, noise, counts_shared_memory);

  std::vector<VaryingOrigin> origins;
  for (const auto& [divergence, trace] :
       {std::pair(&comparison.one, &first), std::pair(&comparison.other, &again)}) {
    for (const auto& [key, mismatch] : divergence->first_mismatches) {
      noise.add({.varying = {{key, mismatch.entry.occurrence}}});
    }
    std::ranges::copy(origins_in(*divergence, *trace), std::back_inserter(origins));
  }
  std::ranges::sort(origins, {}, [&](const VaryingOrigin& each) {
    return std::tuple(each.mismatch.operation, each.trace != &first,
                      each.result.value_or(each.mismatch).operation);
  });
  constexpr std::size_t max_origins = 16;
  std::set<std::uint64_t> sites;
  for (VaryingOrigin origin : origins) {
    const Trace& trace = *origin.trace;
    if (sites.size() < max_origins &&
        sites.insert(trace.id_of(origin.mismatch.entry.site)).second) {
      origin.cause = cause_of(trace, origin.mismatch.entry, &trace == &first ? again : first);
      repetition.origins.push_back(origin);
    }
  }
  blame_other_work_first(repetition.origins);
  noise.spreads = noise.spreads || !origins.empty();
  repetition.divergence = std::move(comparison.one);
  return repetition;
}

std::string fix_for(const TraceSite& site, Variation cause) {
  switch (cause) {
    case Variation::seed:
    case Variation::arguments:
    case Variation::upload:
      return "Give every random generator a seed, as with torch.manual_seed(0), and keep times and "
             "addresses out of the GPU's data.";
    case Variation::other_work:
      return "Have every run do the same work: no limit of time, and no tuning by timing, such as "
             "torch.backends.cudnn.benchmark.";
    case Variation::unseen:
      return "Look at the kernels before it that read the buffer's address from memory.";
    case Variation::kernel: break;
  }
  const auto* const known = std::ranges::find_if(
      library_settings, [&](const auto& each) { return site.library.starts_with(each.library); });
  return known != library_settings.end()
             ? known->fix
             : "Add floats in a fixed order, and not with atomicAdd. If the kernel has no atomics, "
               "look for a race, or a read of memory that it has not written.";
}

ToolFinding not_repeatable(const VaryingOrigin& origin) {
  constexpr std::array what_happened{" gave another result from the same inputs",
                                     " drew other random numbers",
                                     " was given other arguments",
                                     " had other data",
                                     " happened in only one of the runs",
                                     " had other data, which no traced kernel wrote"};
  const Trace& trace = *origin.trace;
  const TraceEntry& entry = origin.mismatch.entry;
  ToolFinding finding =
      finding_at(trace, entry, "not_repeatable",
                 concat("not repeatable: ", describe_operation(trace, entry),
                        what_happened.at(static_cast<std::size_t>(origin.cause))));
  finding.details["fix"] = fix_for(trace.site(entry.site), origin.cause);
  return finding;
}

}  // namespace cufault
