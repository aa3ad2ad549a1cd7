#include <map>

#include <cufault/run/matrix.hpp>

namespace cufault {
namespace {

std::optional<Catch> catch_of(const Observation& fault) {
  if (tool_finding(fault)) {
    return Catch::tool;
  }
  return step_detected(fault) ? from_name<Catch>(name_of(failed_step(fault)->point)) : std::nullopt;
}

void count(const Result& result, MatrixRow& row) {
  row.detector = result.detector;
  const Attempt* const attempt = deciding_attempt(result);
  if (attempt == nullptr || result.verdict.kind == Verdict::skip) {
    ++row.skipped;
    return;
  }
  ++row.ran;
  row.seconds += result.seconds;
  const Verdict verdict = result.verdict.kind;
  if (verdict == Verdict::control_failed || verdict == Verdict::harness_error) {
    return;  // Whatever was reported may have nothing to do with the mistake.
  }
  if (const auto place = catch_of(attempt->fault)) {
    row.catches.push_back(*place);
  }
}

}  // namespace

std::vector<MatrixRow> detector_matrix(const std::vector<Result>& results) {
  // The first part of the key puts the totals last.
  std::map<std::tuple<bool, std::string, Detector>, MatrixRow> by_key;
  for (const Result& result : results) {
    const std::string& name = result.info.name;
    count(result, by_key[{false, name.substr(0, name.find('/', 1)), result.detector}]);
    count(result, by_key[{true, "", result.detector}]);
  }
  std::vector<MatrixRow> rows;
  for (auto& [key, row] : by_key) {
    row.family = std::get<std::string>(key);
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace cufault
