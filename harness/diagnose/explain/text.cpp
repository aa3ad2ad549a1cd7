#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/explain.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/model/details.hpp>

#include "../prose.hpp"
#include "evidence.hpp"

namespace cufault::explain {
namespace {

/// "cudaErrorAssert (710), 3 times: a class label is out of range".
std::string headline(const LogFinding& finding) {
  std::vector<std::string> parts;
  if (finding.xid) {
    parts.push_back(concat("Xid ", *finding.xid));
  } else if (finding.sxid) {
    parts.push_back(concat("SXid ", *finding.sxid));
  } else if (finding.code != 0) {
    parts.push_back(concat(error_name(finding.code), " (", finding.code, ')'));
  } else {
    parts.push_back(finding.status.empty() ? "No CUDA code" : finding.status);
  }
  if (finding.count > 1) {
    parts.push_back(concat(finding.count, " times"));
  }
  return one_line(concat(join(parts, ", "), ": ", finding.title));
}

std::string describe(const Quote& quote) { return one_line(concat(quote.log, ':', quote.line)); }

std::string describe(const SourceLocation& location) {
  const std::string line =
      location.line ? concat(location.file, ':', *location.line) : location.file;
  return one_line(
      concat(line, line.empty() || location.kernel.empty() ? "" : ", in ", location.kernel));
}

std::string_view blame_text(Blame blame) {
  switch (blame) {
    case Blame::earlier_event: return "an earlier event";
    case Blame::program: return "the program";
    case Blame::driver: return "the driver or its firmware";
    case Blame::hardware: return "the hardware";
    default: return "the program, the driver or the hardware";
  }
}

std::string_view restart_text(const LogFinding& finding) {
  if (!finding.must_restart) {
    return finding.may_hide_fault ? "Needed if a kernel has faulted." : "";
  }
  if (!*finding.must_restart) {
    return "Not needed: the process can go on.";
  }
  return is_kernel_fault(finding.code)
             ? "Needed, in a notebook too: every later CUDA call fails. Catching the error, "
               "emptying a cache and cudaDeviceReset do not help."
             : "Needed: CUDA will not work again in that process.";
}

std::string_view trace_text(const LogFinding& finding) {
  if (finding.trace == Trace::late) {
    return "Not to be trusted: a kernel's fault shows at some later call. Start the process with "
           "CUDA_LAUNCH_BLOCKING=1 to get the right stack trace.";
  }
  if (finding.trace == Trace::unknown) {
    return finding.may_hide_fault ? "Not to be trusted until an earlier fault is ruled out." : "";
  }
  return is_kernel_fault(finding.code)
             ? "Right, if CUDA_LAUNCH_BLOCKING=1 was set as the log shows."
             : "Right, unless the error was left unread by an earlier call or launch.";
}

std::string cause_text(const LogFinding& finding) {
  const auto& [first, blame] = std::tie(finding.first, finding.blame);
  std::vector<Detail> rows{
      {"log", first ? concat(describe(*first), ": ", one_line(first->text)) : ""},
      {"source", describe(finding.source)},
      {"host", one_line(first_few(finding.hosts, 8))},
      {"GPU", one_line(first_few(finding.gpus, 8))},
      {"points at", std::string(blame ? blame_text(*blame) : "")},
      {"cause", as_paragraph(finding.cause)},
      {"remedy", as_paragraph(finding.remedy)},
      {"restart", as_paragraph(finding.is_earlier ? "" : restart_text(finding))},
      {"stack trace", as_paragraph(trace_text(finding))}};
  for (const std::string& note : finding.notes) {
    rows.push_back({"note", as_paragraph(note)});
  }
  rows.push_back({"reproduce", commands_to_run(finding.cases)});
  return concat(finding.is_earlier ? "Earlier: " : "", headline(finding), '\n',
                format_details(rows, 2));
}

std::string follow_on_text(const LogFinding& finding) {
  std::string text =
      concat(headline(finding), finding.first ? concat(" (", describe(*finding.first), ')') : "");
  // Xid 154's own line says which recovery action is needed.
  if (finding.first && finding.xid == 154) {
    text += concat('\n', one_line(finding.first->text));
  }
  return format_details({{"follow-on", text}}, 2);
}

}  // namespace

std::string explanation_text(const Explanation& explanation) {
  std::string text;
  for (const LogFinding& finding : explanation.findings) {
    text += finding.follows_from ? follow_on_text(finding)
                                 : concat(text.empty() ? "" : "\n", cause_text(finding));
  }
  if (explanation.left_out > 0) {
    text += concat("\nLeft out: ", count_of(explanation.left_out, "report"), " beyond the first ",
                   Evidence::max_details, " different asserts and locations.\n");
  }
  return text;
}

}  // namespace cufault::explain
