#include <optional>
#include <string>

#include <cufault/diagnose/explain.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/record/json_writing.hpp>

namespace cufault::explain {
namespace {

Json quote_json(const std::optional<Quote>& quote) {
  return quote ? Json{{"log", quote->log}, {"line", quote->line}, {"text", quote->text}} : Json();
}

Json location_json(const SourceLocation& location) {
  return location == SourceLocation{} ? Json()
                                      : Json{{"kernel", text_or_null(location.kernel)},
                                             {"file", text_or_null(location.file)},
                                             {"line", or_null(location.line)}};
}

Json finding_json(const LogFinding& finding) {
  const bool has_code = finding.code != 0;
  return {{"error", has_code ? Json(error_name(finding.code)) : Json()},
          {"code", has_code ? Json(finding.code) : Json()},
          {"xid", or_null(finding.xid)},
          {"sxid", or_null(finding.sxid)},
          {"status", text_or_null(finding.status)},
          {"count", finding.count},
          {"title", finding.title},
          {"cause", finding.cause},
          {"remedy", finding.remedy},
          {"cases", finding.cases},
          {"notes", finding.notes},
          {"must_restart", or_null(finding.must_restart)},
          {"stack_trace", name_of(finding.trace)},
          {"points_at", name_or_null(finding.blame)},
          {"gpus", finding.gpus},
          {"hosts", finding.hosts},
          {"earlier", finding.is_earlier},
          {"source", location_json(finding.source)},
          {"first", quote_json(finding.first)},
          {"echo_of", or_null(finding.follows_from)}};
}

}  // namespace

std::string explanation_json(const Explanation& explanation) {
  return dump({{"format", "cufault-explain"},
               {"version", 1},
               {"findings", array_of(explanation.findings, finding_json)},
               {"left_out", explanation.left_out}});
}

}  // namespace cufault::explain
