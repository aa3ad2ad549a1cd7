#pragma once

#include <optional>
#include <string>
#include <utility>

#include <cufault/execute/suite_client.hpp>
#include <cufault/machine/survey.hpp>

namespace cufault {

/// The machine's compute-sanitizer. It is the Observer of the `sanitizer` detector.
class Sanitizer {
 public:
  /// Throws a CommandError if CUFAULT_COMPUTE_SANITIZER names no program.
  static std::optional<Sanitizer> find(const Variables& inherited, const StopFlag& stop);

  /// The reason to skip a case if find() gives nothing.
  static std::string not_installed();

  /// Why each suite's test kernel does not run under it, if so. It refuses some GPUs and sandboxes.
  [[nodiscard]] std::optional<std::string> find_problem(const OpenSuites& suites) const;

  [[nodiscard]] const std::optional<std::string>& version() const { return version_; }

  SuiteClient::Sighting operator()(const SuiteClient& suite, const CaseInfo& info, Role role,
                                   Detector detector) const;

 private:
  Sanitizer(std::string program, std::optional<std::string> version)
      : program_(std::move(program)), version_(std::move(version)) {}

  std::string program_;
  std::optional<std::string> version_;
};

}  // namespace cufault
