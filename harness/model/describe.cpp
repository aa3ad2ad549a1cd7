#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/model/describe.hpp>
#include <cufault/model/detector_rules.hpp>
#include <cufault/model/failed_check.hpp>
#include <cufault/model/finding.hpp>

namespace cufault {
namespace {

/// The step that would fulfil the expectation.
Step as_step(const Expectation& expected) {
  return {
      .point = expected.point,
      .name = expected.step,
      .error = expected.error,
      .status = expected.status,
      .exception = expected.exception.empty() ? std::nullopt : std::optional(expected.exception),
      .check = expected.check};
}

std::string failure_and_place(const Step& step) {
  if (is_silent(step.point)) {
    const char* const kind = step.point == Point::result ? "failed check: " : "";
    return describe_failure(step) + (step.name.empty() ? "" : concat(" (", kind, step.name, ")"));
  }
  return concat(describe_failure(step), " at ", describe_place(step));
}

std::string found(const std::optional<Finding>& finding) {
  return finding ? concat("; the tool reports ", name_of(*finding)) : "";
}

std::string_view stickiness(bool sticky) { return sticky ? ", sticky" : ", not sticky"; }

}  // namespace

std::string describe_failure(const Expectation& expected) {
  return describe_failure(as_step(expected));
}

std::string describe_failure(const Step& step) {
  if (step.error != 0) {
    return error_name(step.error);
  }
  if (step.status) {
    return concat("status ", *step.status);
  }
  if (step.check) {
    return describe(*step.check);
  }
  if (step.exception) {
    return concat("exception \"", *step.exception, '"');
  }
  return step.point == Point::result ? "a wrong result" : "silent damage";
}

std::string describe_place(const Expectation& expected) {
  return describe_place(as_step(expected));
}

std::string describe_place(const Step& step) {
  if (!step.declared) {
    return step.name;
  }
  const std::string_view point = name_of(step.point);
  return step.name.empty() || step.name == point ? std::string(point)
                                                 : concat(point, " '", step.name, "'");
}

std::string describe_outcome(const Expectation& expected) {
  const bool no_step_fails = expected.masked || expects_only_finding(expected);
  return concat(
      no_step_fails ? "no error" : failure_and_place(as_step(expected)),
      expected.earliest.empty() ? "" : concat(" or as early as '", expected.earliest, "'"),
      stickiness(expected.sticky), found(expected.finding));
}

std::string describe_outcome(const Observation& observation) {
  const Step* const failed = failed_step(observation);
  const std::string failure = failed != nullptr ? failure_and_place(*failed) : "no error";
  if (observation.ending == Ending::finished) {
    return concat(failure, stickiness(observation.sticky == true),
                  found(tool_finding(observation)));
  }
  if (failed != nullptr) {
    return concat(failure, "; then ", observation.detail);
  }
  if (observation.steps.empty()) {
    return concat(observation.detail, ", before any step");
  }
  const Step& last = observation.steps.back();
  return concat(observation.detail, last.state == StepState::running ? ", in " : ", after ",
                describe_place(last));
}

std::string describe(const Report& report) {
  return concat(report.text, report.kernel.empty() ? "" : ", in " + report.kernel,
                report.line ? concat(" at ", report.file, ':', *report.line) : "");
}

std::string describe(const FailedCheck& check) {
  std::vector<std::string> facts;
  if (!check.value.empty()) {
    facts.push_back("value " + check.value);
  }
  if (check.position) {
    facts.push_back(concat("position ", *check.position));
  }
  if (check.count) {
    facts.push_back(count_of(*check.count, "failure"));
  }
  return concat("soft check", check.claim.empty() ? "" : concat(" `", check.claim, '`'),
                facts.empty() ? "" : concat(" (", join(facts, ", "), ')'));
}

}  // namespace cufault
