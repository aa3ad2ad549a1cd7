#include <array>
#include <utility>

#include <cufault/base/function_name.hpp>
#include <cufault/base/text.hpp>
#include <cufault/trace/wording.hpp>

namespace cufault {

std::string operation_name(const TraceSite& site) {
  constexpr std::array names{"a kernel",      "a graph",   "a memset",
                             "a copy",        "an upload", "a download",
                             "an allocation", "a free",    "an unseen write before the call"};
  return site.site.kernel.empty() ? names.at(static_cast<std::size_t>(site.kind))
                                  : bare_name(site.site.kernel);
}

std::string describe(const TraceSite& site) {
  return concat(operation_name(site), " at ", describe_location(site.site));
}

std::string describe_operation(const Trace& trace, const TraceEntry& entry) {
  const TraceSite& site = trace.site(entry.site);
  if (site.kind == OperationKind::unseen_write) {
    return describe(site);
  }
  const bool is_launch = site.kind == OperationKind::launch || site.kind == OperationKind::graph;
  return concat(is_launch ? "launch" : name_of(site.kind), ' ', entry.occurrence + 1,
                is_launch ? " of " + operation_name(site) : "", " at ",
                describe_location(site.site));
}

std::string describe_buffer(const TraceEntry& entry) {
  return count_of(entry.bytes, "byte") + (entry.parameter != TraceEntry::no_parameter
                                              ? concat(", argument ", entry.parameter + 1)
                                              : "");
}

std::string stack_label(const TraceSite& site) {
  constexpr std::array labels{"launched",   "launched",  "set",   "copied",   "uploaded",
                              "downloaded", "allocated", "freed", "next used"};
  return labels.at(static_cast<std::size_t>(site.kind));
}

ToolFinding finding_at(const Trace& trace, const TraceEntry& entry, std::string kind,
                       std::string message) {
  const TraceSite& site = trace.site(entry.site);
  ToolFinding finding{.kind = std::move(kind),
                      .message = std::move(message),
                      .kernel = site.site.kernel,
                      .details = {{"buffer", entry.bytes > 0 ? describe_buffer(entry) : ""}},
                      .site_label = stack_label(site),
                      .site = site.site};
  if (entry.allocation != 0) {
    finding.other_sites.push_back({"allocated", trace.site(entry.allocation).site});
  }
  return finding;
}

}  // namespace cufault
