#include "explanations.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <unordered_map>

#include <cufault/base/text.hpp>
#include <cufault/trace/checksum.hpp>
#include <cufault/trace/wording.hpp>

namespace cufault {
namespace {

bool is_python(const TraceSite& site) {
  return !site.site.stack.empty() && site.site.stack.front().module.empty();
}

bool has_pattern(const TraceEntry& entry) { return (entry.found & checksum::pattern_bit) != 0; }

/// A buffer of an operation's that was not all written.
struct Unwritten {
  TraceEntry buffer{};
  std::optional<TraceEntry> writer{};  ///< The launch that left it so.
};

/// The launch that left each buffer partly unwritten, by the buffer's number.
using Writers = std::unordered_map<std::uint32_t, TraceEntry>;

std::optional<TraceEntry> writer_of(const Writers& writers, const TraceEntry& buffer) {
  const auto writer = writers.find(buffer.buffer);
  return writer != writers.end() ? std::optional(writer->second) : std::nullopt;
}

std::optional<TraceEntry> unwritten_input_of(const TraceOperation& operation) {
  const auto input = std::ranges::find_if(operation.entries, [](const TraceEntry& each) {
    return has_pattern(each) && !each.has_changed;
  });
  return input != operation.entries.end() ? std::optional(*input) : std::nullopt;
}

void note_writers(const TraceOperation& operation, Writers& writers) {
  const std::optional<TraceEntry> input = unwritten_input_of(operation);
  for (const TraceEntry& entry : operation.entries) {
    if (entry.has_changed && has_pattern(entry)) {
      // What only copies the gap is not to blame for it.
      writers[entry.buffer] = (input ? writer_of(writers, *input) : std::nullopt).value_or(entry);
    }
  }
}

std::optional<Unwritten> find_unwritten(const Trace& trace, const Mismatch& origin) {
  Writers writers;
  std::optional<Unwritten> found;
  trace.for_each([&](const TraceOperation& operation) {
    for (const TraceEntry& entry : operation.entries) {
      if (entry.is_new) {
        writers.erase(entry.buffer);
      }
    }
    if (operation.index == origin.operation) {
      // Else the output itself, of which the kernel has left a part or has read the old contents.
      const TraceEntry buffer = unwritten_input_of(operation).value_or(origin.entry);
      const std::optional<TraceEntry> writer = writer_of(writers, buffer);
      found = {buffer, !writer && buffer.has_changed && has_pattern(buffer) ? buffer : writer};
    }
    if (trace.site(operation.head().site).kind != OperationKind::download) {
      note_writers(operation, writers);
    }
  });
  return found;
}

ToolFinding explain_fresh(const Trace& trace, const Lead& lead) {
  const TraceSite& reader = trace.site(lead.origin.entry.site);
  const Unwritten unwritten =
      find_unwritten(trace, lead.origin).value_or(Unwritten{lead.origin.entry});
  const bool is_download = reader.kind == OperationKind::download;
  if (unwritten.writer) {
    const TraceSite& writer = trace.site(unwritten.writer->site);
    ToolFinding finding = finding_at(
        trace, *unwritten.writer, "output_not_written",
        concat("output never written: ", describe(writer), " leaves part of its buffer unwritten",
               &reader == &writer ? "" : concat(", and ", describe(reader), " reads it")));
    if (&reader != &writer) {
      finding.other_sites.insert(finding.other_sites.begin(), {"read", reader.site});
    }
    finding.details["fix"] =
        "Check that the grid, the masks and the sizes cover every element, or clear the buffer "
        "first.";
    return finding;
  }
  ToolFinding finding = finding_at(
      trace, unwritten.buffer, is_download ? "output_not_written" : "uninitialised_read",
      concat(is_download ? "output never written: " : "uninitialised read: ", describe(reader),
             " reads memory that nothing has written"));
  finding.details["fix"] =
      is_download ? "See that the kernel which should write it runs, and is given this buffer."
                  : concat("Write it first, or clear it: ",
                           is_python(reader) ? "zeros in place of empty." : "cudaMalloc does not.");
  return finding;
}

ToolFinding explain_fill(const ShakenRun& run, const Lead& lead) {
  const Trace& trace = *lead.trace;
  const std::string reader = describe(trace.site(lead.origin.entry.site));
  const auto make = [&](const char* kind, const std::string& message, const char* fix) {
    ToolFinding finding = finding_at(trace, lead.origin.entry, kind, message);
    finding.details["buffer"].insert(0, lead.origin.entry.bytes > 0 ? "its output of " : "");
    finding.details["fix"] = fix;
    return finding;
  };
  switch (run.perturbation.kind) {
    case PerturbationKind::fresh: return explain_fresh(trace, lead);
    case PerturbationKind::freed:
      return make("uninitialised_read", concat("use after free: ", reader, " reads freed memory"),
                  "Keep the buffer alive. `cufault fence --no-reuse` shows the line.");
    case PerturbationKind::redzones:
      return make("uninitialised_read",
                  concat("out-of-bounds read: ", reader, " reads beside an allocation"),
                  "Check its bounds. `cufault fence` shows the line.");
    case PerturbationKind::shared:
      return make("uninitialised_read",
                  concat("uninitialised read: ", reader, " reads shared memory before writing it"),
                  "Write it first, with __syncthreads() before any other thread reads it.");
    default:
      return make("uninitialised_read",
                  concat("uninitialised read: ", reader, " reads memory that nothing has written"),
                  "Write or clear all global and shared memory before it is read.");
  }
}

ToolFinding explain_pair(const Trace& trace, const UnorderedPair& pair,
                         const Reference& reference) {
  const TraceSite& earlier = trace.site(pair.earlier);
  const TraceSite& later = trace.site(pair.later);
  const PairIds ids(trace, pair);
  const auto verb = [&](std::uint64_t site) {
    return reference.writes(site, ids.allocation) ? "write" : "read";
  };
  const bool is_free = later.kind == OperationKind::free;
  ToolFinding finding{
      .kind = "missing_synchronisation",
      .message = concat("missing synchronisation: ",
                        is_free ? concat("a buffer is freed at ", describe_location(later.site))
                                : concat(describe(later), ' ', verb(ids.later), "s a buffer"),
                        " that ", describe(earlier), ", on another stream, may have yet to ",
                        verb(ids.earlier)),
      .kernel = is_free || later.site.kernel.empty() ? earlier.site.kernel : later.site.kernel,
      .site_label = "later",
      .site = later.site,
      .other_sites = {{"earlier", earlier.site}, {"allocated", trace.site(pair.allocation).site}}};
  const std::array<std::array<const char*, 2>, 2> fixes{
      {{"Record an event after the earlier operation, and have the later one's stream wait for it "
        "with cudaStreamWaitEvent.",
        "Have the later operation's stream wait for the earlier one's, as with wait_stream()."},
       {"Have the freeing stream wait for every stream that uses the buffer.",
        "Call record_stream() on the tensor with the stream that uses it, or keep the tensor until "
        "its own stream has waited for that one."}}};
  finding.details["fix"] =
      fixes.at(is_free ? 1 : 0).at(is_python(earlier) || is_python(later) ? 1 : 0);
  trace.for_each([&](const TraceOperation& operation) {
    for (const TraceEntry& entry : operation.entries) {
      if (entry.site == pair.earlier && entry.allocation == pair.allocation) {
        finding.details.try_emplace("buffer", count_of(entry.bytes, "byte"));
      }
    }
  });
  return finding;
}

ToolFinding explain_lead(const ShakenRun& run, const Lead& lead) {
  const Trace& trace = *lead.trace;
  const std::string operation = describe(trace.site(lead.origin.entry.site));
  if (run.perturbation.kind < PerturbationKind::hold) {
    return explain_fill(run, lead);
  }
  const bool is_crowd = run.perturbation.kind == PerturbationKind::crowd;
  ToolFinding finding =
      finding_at(trace, lead.origin.entry, is_crowd ? "not_repeatable" : "missing_synchronisation",
                 is_crowd ? concat("not repeatable: the result of ", operation,
                                   " depends on the order in which its blocks run")
                          : concat("missing synchronisation: the result of ", operation,
                                   " depends on when other work runs"));
  finding.details["fix"] =
      is_crowd ? "Blocks run in no order. Move what one needs from another into a second kernel, "
                 "or use atomics."
               : "Have it wait for the stream or the host that makes its inputs. It may read their "
                 "addresses from memory, where cufault cannot see them.";
  return finding;
}

}  // namespace

std::vector<UnorderedPair> suspect_pairs(const ShakenRun& run, const Symptom& symptom,
                                         const Reference& reference) {
  const std::set<PairIds> conflicts = reference.conflicts();
  const auto rank = [&](const UnorderedPair& pair) {
    const PairIds ids(run.trace, pair);
    const auto lead = std::ranges::find_if(symptom.leads, [&](const Lead& each) {
      const std::uint64_t site = each.trace->id_of(each.origin.entry.site);
      return site == ids.earlier || site == ids.later;
    });
    return std::tuple(!conflicts.contains(ids), lead - symptom.leads.begin(),
                      !reference.writes(ids.earlier, ids.allocation));
  };
  std::multimap<std::invoke_result_t<decltype(rank), UnorderedPair>, UnorderedPair> ranked;
  for (const Overtaking& pair : run.log.all<Overtaking>()) {
    ranked.emplace(rank(pair), pair);  // Equals stay in the order in which they happened.
  }
  const auto pairs = std::views::values(ranked);
  return {pairs.begin(), pairs.end()};
}

std::vector<ToolFinding> explain(const ShakenRun& run, const Symptom& symptom,
                                 const Reference& reference) {
  std::vector<ToolFinding> findings;
  const auto add = [&](ToolFinding finding, const Lead* lead) {
    finding.details["proof"] = concat("with ", run.perturbation.describe(), ", ", symptom.text);
    if (lead != nullptr) {
      finding.details["site"] = site_id_text(lead->trace->id_of(lead->origin.entry.site));
      finding.details["proof"] +=
          lead->result ? ": " + describe_operation(*lead->trace, lead->result->entry) : "";
    }
    if (std::ranges::count(findings, finding.message, &ToolFinding::message) == 0) {
      findings.push_back(std::move(finding));
    }
  };
  const Lead* const first = symptom.leads.empty() ? nullptr : symptom.leads.data();
  const std::vector<EarlyAccess> accesses = run.log.all<EarlyAccess>();
  if (const auto pairs = suspect_pairs(run, symptom, reference); !pairs.empty()) {
    add(explain_pair(run.trace, pairs.front(), reference), first);
  } else if (!accesses.empty()) {
    add(explain(run, accesses.front()), first);
  } else if (first == nullptr) {
    add({.kind = run.perturbation.kind < PerturbationKind::hold ? "uninitialised_read"
                                                                : "not_repeatable",
         .message = concat("with ", run.perturbation.describe(), ", ", symptom.text)},
        nullptr);
  } else {
    for (const Lead& lead : symptom.leads) {
      if (run.perturbation.kind < PerturbationKind::hold || &lead == first) {
        add(explain_lead(run, lead), &lead);
      }
    }
  }
  return findings;
}

ToolFinding explain(const ShakenRun& run, const EarlyAccess& access) {
  const TraceSite& operation = run.trace.site(access.operation);
  const bool is_write = access.is_write || operation.kind == OperationKind::upload;
  const char* const wait =
      is_python(operation)
          ? "Synchronize the stream, or an event after it, before the host touches the tensor. A "
            "non_blocking copy returns before it has run."
          : "Call cudaStreamSynchronize, or wait for an event, before the host touches it.";
  return {.kind = "missing_synchronisation",
          .message = concat("missing synchronisation: the host ", is_write ? "writes" : "reads",
                            " memory at ", describe_location(access.site), " that ",
                            describe(operation), " has yet to ", is_write ? "use" : "write"),
          .kernel = operation.site.kernel,
          .details = {{"buffer", concat("pinned or managed memory, at offset ", access.offset)},
                      {"fix", wait},
                      {"proof", is_write ? "with the operation delayed, it got the host's new bytes"
                                         : "with the operation delayed, the host saw bytes that it "
                                           "then changed"},
                      {"site", site_id_text(operation.site.id)}},
          .site_label = is_write ? "written" : "read",
          .site = access.site,
          .other_sites = {{stack_label(operation), operation.site},
                          {"allocated", run.trace.site(access.allocation).site}}};
}

ToolFinding harmless_noise(const Trace& trace, const TraceEntry& origin, Deviation deviation) {
  const bool is_order = deviation == Deviation::permutation;
  ToolFinding finding =
      finding_at(trace, origin, "noise",
                 concat(is_order ? "noise, no failure: " : "rounding noise, no failure: ",
                        describe(trace.site(origin.site)),
                        is_order ? " gives the same values in another order, as atomics do"
                                 : " varies in its last bits, as float atomics do"));
  finding.failed = false;
  return finding;
}

}  // namespace cufault
