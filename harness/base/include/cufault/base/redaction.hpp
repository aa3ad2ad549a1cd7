#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// Keeps secrets out of the console and out of records, which CI systems upload.

namespace cufault {

/// The value that a record may show for a CUDA_* variable: "<redacted>" unless the variable is
/// known to be a setting of CUDA's. Anyone may use the prefix, as in CUDA_REGISTRY_TOKEN.
std::string redact_cuda_variable(std::string_view name, const std::string& value);

/// Finds the secrets in a command and its environment, and replaces each with `${NAME}`.
class Redactor {
 public:
  /// `script` is a shell command that may hold more secrets.
  Redactor(const std::vector<std::string>& command,
           const std::map<std::string, std::string>& environment, std::string_view script = {});

  [[nodiscard]] const std::vector<std::string>& command() const { return command_; }

  /// The command for a shell, which runs it once the variables that it names are set.
  [[nodiscard]] const std::string& shell_line() const { return shell_line_; }

  /// Also replaces what only looks like a secret, with "<redacted>".
  [[nodiscard]] std::string redact(std::string_view text) const;

 private:
  std::map<std::string, std::string, std::less<>> variables_;  ///< By the secret that each holds.
  std::vector<std::string> command_;
  std::string shell_line_;
};

}  // namespace cufault
