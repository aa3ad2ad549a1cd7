#include <algorithm>

#include <fmt/core.h>

#include <cufault/base/first_entries.hpp>
#include <cufault/base/function_name.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/launcher/program_text.hpp>
#include <cufault/launcher/site_text.hpp>
#include <cufault/record/machine_text.hpp>

namespace cufault {
namespace {

constexpr std::size_t max_shown = 5;

/// These lines come among the program's own, so each says whose it is.
std::string said(const auto&... parts) { return "cufault: " + one_line(concat(parts...)) + '\n'; }

std::string indented(const std::vector<Detail>& details) { return format_details(details, 4); }

std::string ending_of(const ProgramRecord& record, const ProgramEnd& end) {
  const std::string& reason = record.conclusion.reason;
  const bool reason_says_it = reason.find(end.text) != std::string::npos;
  return notes_of(record) + (reason_says_it ? "" : said("The program ", end.text, ".")) +
         (reason.empty() ? "" : said(reason));
}

template <class Entries, class Describe>
std::string first_said(const Entries& entries, Describe describe_one) {
  return first_entries(entries, max_shown, describe_one, "cufault: ");
}

std::string firing_text(const Firing& firing) {
  return indented(
      {{concat("match ", firing.ordinal),
        concat(describe_call(firing.site), " at ", one_line(describe_place(firing.site)),
               firing.damaged_byte ? concat(", byte ", *firing.damaged_byte) : "",
               " (site=", site_id_text(firing.site.id), ')')}});
}

std::string rule_text(const InjectRecord& record, std::size_t index) {
  const ShimLog& log = record.run.log;
  const Rule& rule = record.rules[index];
  const auto [matched, fired] = log.counters.rules.at(index);
  std::string text =
      said('\'', rule.text, "' fired on ", fired, " of ", count_of(matched, "matching call"),
           rule.effect == Effect::error && fired > 0
               ? concat(", with ", error_name(rule.error), is_sticky(rule.error) ? ", sticky" : "")
               : "");
  if (matched == 0 && !rule.kernel.empty() && !log.kernels.empty()) {
    text += indented({{"kernels", first_few(log.kernels, 20)}});
  }
  std::vector<Firing> own = log.firings;
  std::erase_if(own, [&](const Firing& firing) { return firing.rule != index; });
  return text + first_said(own, firing_text);
}

std::string kernel_name(const std::string& kernel) {
  return kernel.empty() ? "a graph or an unnamed kernel" : bare_name(kernel);
}

std::string culprit_of(const KernelFault& fault, bool blocking) {
  std::vector<std::string> names(fault.kernels.size());
  std::ranges::transform(fault.kernels, names.begin(), kernel_name);
  if (names.empty()) {
    return "a kernel whose launch was not seen";
  }
  if (names.size() == 1 && !fault.more_kernels) {
    return names.front();
  }
  return concat("one of ", join(names, ", "), fault.more_kernels ? " or an earlier kernel" : "",
                blocking ? "" : "; --blocking names it");
}

std::string fault_text(const KernelFault& fault, bool blocking) {
  return said(error_name(fault.error), " in ", culprit_of(fault, blocking)) +
         indented(
             {{"seen by", fault.function.empty() ? "no call of the program's" : fault.function},
              {"stack", stack_text(fault.site)}});
}

std::string slack_text(const SlackWrite& write, bool blocking) {
  const char* const advice = blocking ? "" : "unknown; --blocking names it";
  return said(describe(write)) +
         indented({{"kernel", write.kernel.empty() ? advice : bare_name(write.kernel)},
                   {"allocated", stack_text(write.site)}});
}

std::string coverage_text(const FenceRecord& record) {
  const ShimLog& log = record.run.log;
  std::string text =
      said("fenced ", count_of(log.counters.fenced, "allocation"), " at the ",
           name_of(record.settings.side), ", aligned to ", record.settings.alignment, " bytes");
  for (const Unfenced reason : all_values<Unfenced>()) {
    if (const std::uint64_t count = log.counters.unfenced_for(reason); count > 0) {
      text += said("could not fence ", count_of(count, "allocation"), ": ", describe(reason));
    }
  }
  if (log.is_open(Milestone::fence_raised, Milestone::fence_checked)) {
    text += said("a process ended without exit(), so what it had not freed is unchecked");
  }
  return text;
}

}  // namespace

std::string notes_of(const ProgramRecord& record) {
  std::string text;
  for (const std::string& note : record.notes) {
    text += "note: " + one_line(note) + '\n';
  }
  return text;
}

std::string inject_text(const InjectRecord& record) {
  std::string text;
  for (std::size_t index = 0; index < record.rules.size(); ++index) {
    text += rule_text(record, index);
  }
  return text + ending_of(record, record.run.end);
}

std::string fence_text(const FenceRecord& record) {
  const ShimLog& log = record.run.log;
  const bool blocking = record.settings.blocking;
  const auto leak_text = [](const Leak& leak) {
    return said("leaked ", describe(leak), " from ", describe_place(leak.site));
  };
  return coverage_text(record) +
         first_said(log.faults, [&](const auto& each) { return fault_text(each, blocking); }) +
         first_said(log.slack_writes,
                    [&](const auto& each) { return slack_text(each, blocking); }) +
         first_said(log.leaks, leak_text) + ending_of(record, record.run.end);
}

}  // namespace cufault
