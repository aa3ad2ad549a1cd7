#include <span>

#include <cufault/launcher/program_json.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/record/json_parts.hpp>

namespace cufault {
namespace {

Json frame_json(const Frame& frame) {
  return {{"function", text_or_null(frame.function)},
          {"file", text_or_null(frame.file)},
          {"line", frame.line == 0 ? Json() : Json(frame.line)},
          {"module", text_or_null(frame.module)},
          {"offset", frame.module.empty() ? Json() : Json(frame.offset)}};
}

Json finding_json(const ToolFinding& finding) {
  Json details = Json::array();
  for (const auto& [label, text] : finding.details) {
    if (!text.empty()) {
      details.push_back({{"label", label}, {"text", text}});
    }
  }
  return with_place({{"tool", finding.tool},
                     {"kind", finding.kind},
                     {"message", finding.message},
                     {"failed", finding.failed},
                     {"kernel", text_or_null(finding.kernel)},
                     {"details", details},
                     {"stack_label", finding.site_label}},
                    finding.site);
}

Json hung_thread_json(const CallSite& thread) {
  return with_place({{"last_call", text_or_null(thread.function)}}, thread);
}

}  // namespace

Json with_place(Json object, const CallSite& site) {
  constexpr std::size_t max_frames_kept = 24;
  const Frame* const source = source_frame(site);
  object["source"] =
      source == nullptr ? Json() : Json{{"file", source->file}, {"line", source->line}};
  object["stack"] = array_of(
      std::span(site.stack).first(std::min(site.stack.size(), max_frames_kept)), frame_json);
  return object;
}

Json site_json(const CallSite& site) {
  return with_place({{"id", site_id_text(site.id)},
                     {"call", name_of(site.kind)},
                     {"function", site.function},
                     {"kernel", text_or_null(site.kernel)},
                     {"bytes", or_null(site.bytes)}},
                    site);
}

Json end_json(const ProgramEnd& end) {
  return {{"ending", name_of(end.ending)},
          {"status", end.ending == ProgramEnding::exited ? Json(end.code) : Json()},
          {"signal", end.ending == ProgramEnding::signalled ? Json(end.code) : Json()},
          {"seconds", to_thousandths(end.seconds)},
          {"output", end.output},
          {"errors", end.errors},
          {"hung_threads", array_of(end.hung_threads, hung_thread_json)}};
}

Json envelope(const std::string& format, const ProgramRecord& record) {
  Json document =
      record_header(format, record.complete, record.started, record.seconds, record.conclusion);
  document.update(
      {{"command", record.command}, {"environment", environment_json(record.machine, record.gpu)}});
  return document;
}

std::string tool_json(const ToolRecord& record) {
  const ToolReport& own = record.reports.front();
  Json document = envelope("cufault-" + own.tool, record);
  document["program"] = end_json(record.end);
  document.update(own.json);
  document["other_tools"] =
      array_of(std::span(record.reports).subspan(1), [](const ToolReport& other) {
        return Json{{"tool", other.tool}, {"text", other.text}, {"record", other.json}};
      });
  document["findings"] = array_of(record.findings, finding_json);
  return dump(document);
}

}  // namespace cufault
