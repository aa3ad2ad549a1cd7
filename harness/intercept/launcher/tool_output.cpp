#include <algorithm>
#include <iterator>
#include <span>

#include <cufault/base/function_name.hpp>
#include <cufault/base/text.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/record/json_parts.hpp>
#include <cufault/record/junit_document.hpp>

namespace cufault {
namespace {

/// The first few of each kind, so that many leaks cannot push out a fault.
std::string findings_text(std::vector<ToolFinding> findings) {
  std::string text;
  while (!findings.empty()) {
    const auto is_of_first_kind = [first = findings.front()](const ToolFinding& each) {
      return each.tool == first.tool && each.kind == first.kind;
    };
    std::vector<ToolFinding> alike;
    std::ranges::copy_if(findings, std::back_inserter(alike), is_of_first_kind);
    std::erase_if(findings, is_of_first_kind);
    text += first_entries(alike, max_entries_shown, finding_text, report_prefix);
  }
  return text;
}

Json frame_json(const Frame& frame) {
  return {{"function", text_or_null(frame.function)},
          {"file", text_or_null(frame.file)},
          {"line", frame.line == 0 ? Json() : Json(frame.line)},
          {"module", text_or_null(frame.module)},
          {"offset", frame.module.empty() ? Json() : Json(frame.offset)}};
}

Json hung_thread_json(const CallSite& thread) {
  return with_stack({{"last_call", text_or_null(thread.function)}}, thread);
}

}  // namespace

std::vector<Detail> details_of(const ToolFinding& finding) {
  std::vector<Detail> details{{"kernel", bare_name(finding.kernel)}};
  // What to do next comes last.
  const auto is_advice = [](const std::string& label) {
    return label == "fix" || label == "replay" || label == "site";
  };
  for (const auto& [label, text] : finding.details) {
    details.push_back({label, is_advice(label) ? "" : text});
  }
  details.push_back({finding.site_label, stack_text(finding.site)});
  for (const auto& [label, site] : finding.other_sites) {
    details.push_back({label, stack_text(site)});
  }
  for (const auto& [label, text] : finding.details) {
    details.push_back({label, is_advice(label) ? text : ""});
  }
  return details;
}

std::string finding_text(const ToolFinding& finding) {
  const bool has_advice = finding.details.contains("fix");
  return report_line(finding.message) +
         (finding.failed || has_advice ? format_details(details_of(finding), 4) : "");
}

Json finding_json(const ToolFinding& finding) {
  Json details = Json::array();
  for (const auto& [label, text] : finding.details) {
    if (!text.empty()) {
      details.push_back({{"label", label}, {"text", text}});
    }
  }
  const auto labelled = [](const LabelledSite& other) {
    return with_stack({{"label", other.label}}, other.site);
  };
  return with_stack({{"tool", finding.tool},
                     {"kind", finding.kind},
                     {"message", finding.message},
                     {"failed", finding.failed},
                     {"kernel", text_or_null(finding.kernel)},
                     {"details", details},
                     {"stack_label", finding.site_label},
                     {"other_stacks", array_of(finding.other_sites, labelled)}},
                    finding.site);
}

Json with_stack(Json object, const CallSite& site) {
  constexpr std::size_t max_frames_kept = 24;
  const Frame* const source = source_frame(site);
  object["source"] =
      source == nullptr ? Json() : Json{{"file", source->file}, {"line", source->line}};
  object["stack"] = array_of(
      std::span(site.stack).first(std::min(site.stack.size(), max_frames_kept)), frame_json);
  return object;
}

Json site_json(const CallSite& site) {
  return with_stack({{"id", site_id_text(site.id)},
                     {"call", name_of(site.kind)},
                     {"function", site.function},
                     {"kernel", text_or_null(site.kernel)},
                     {"bytes", or_null(site.bytes)}},
                    site);
}

Json end_json(const ProgramEnd& end) {
  return {{"ending", name_of(end.ending)},
          {"status", end.ending == ProcessStatus::exited ? Json(end.code) : Json()},
          {"signal", end.ending == ProcessStatus::signalled ? Json(end.code) : Json()},
          {"seconds", to_thousandths(end.seconds)},
          {"output", end.output},
          {"errors", end.errors},
          {"hung_threads", array_of(end.hung_threads, hung_thread_json)}};
}

Json program_record_json(const std::string& format, const ProgramRecord& record) {
  Json document =
      record_header(format, record.complete, record.started, record.seconds, record.conclusion);
  document.update(
      {{"command", record.command}, {"environment", environment_json(record.machine, record.gpu)}});
  return document;
}

std::vector<Frame> shown_frames(const CallSite& site) {
  constexpr std::size_t max_frames = 5;
  // A library's frames, or the interpreter's, say little beside the program's own lines.
  const bool has_source = source_frame(site) != nullptr;
  std::vector<Frame> frames;
  for (const Frame& frame : site.stack) {
    if (frames.size() < max_frames && (has_user_source(frame) || !has_source)) {
      frames.push_back(frame);
    }
  }
  return frames;
}

std::string stack_text(const CallSite& site) {
  std::vector<std::string> lines;
  for (const Frame& frame : shown_frames(site)) {
    lines.push_back(one_line(describe(frame)));
  }
  return join(lines, "\n");
}

std::string notes_text(const ProgramRecord& record) {
  std::string text;
  for (const std::string& note : record.notes) {
    text += "note: " + one_line(note) + '\n';
  }
  return text;
}

std::string tool_text(const ToolRecord& record) {
  std::string text;
  for (const ToolReport& report : record.reports) {
    text += report.text;
  }
  const std::string& reason = record.conclusion.reason;
  const bool reason_has_ending = reason.find(record.end.text) != std::string::npos;
  return text + findings_text(record.findings) + notes_text(record) +
         (reason_has_ending ? "" : report_line("The program ", record.end.text, ".")) +
         (reason.empty() ? "" : report_line(reason));
}

Json tool_document(const ToolRecord& record) {
  const ToolReport& own = record.reports.front();
  Json document = program_record_json("cufault-" + own.tool, record);
  document["program"] = end_json(record.end);
  document.update(own.json);
  document["other_tools"] =
      array_of(std::span(record.reports).subspan(1), [](const ToolReport& other) {
        return Json{{"tool", other.tool}, {"text", other.text}, {"record", other.json}};
      });
  document["findings"] = array_of(record.findings, finding_json);
  return document;
}

std::string tool_json(const ToolRecord& record) { return dump(tool_document(record)); }

std::string tool_junit(const ToolRecord& record) {
  JunitDocument document(record.machine, record.gpu, record.started, record.seconds);
  const pugi::xml_node suite =
      document.add_suite(record.reports.front().tool + ' ' + shell_command(record.command));
  // A test for each tool, so that a run with no finding is not an empty file.
  for (const ToolReport& report : record.reports) {
    const pugi::xml_node test = add_test(suite, report.tool, 0);
    const auto& [code, reason] = report.conclusion;
    if (code != exit_code::ok) {
      add_problem(test, code == exit_code::finding ? "failure" : "error", concat("exit ", code),
                  reason.empty() ? "It has findings." : reason, report.text);
    }
  }
  std::size_t number = 0;  // Viewers merge tests of one name.
  for (const ToolFinding& finding : record.findings) {
    const pugi::xml_node test = add_test(
        suite, concat(finding.kind, ' ', ++number, " at ", describe_location(finding.site)), 0);
    if (const Frame* const source = source_frame(finding.site)) {
      set_source(test, source->file, source->line);
    }
    add_problem(test, finding.failed ? "failure" : "skipped", finding.kind, finding.message,
                format_details(details_of(finding), 0));
  }
  return std::move(document).finish(record.conclusion, true);
}

}  // namespace cufault
