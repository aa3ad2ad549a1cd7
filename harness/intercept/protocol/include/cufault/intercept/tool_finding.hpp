#pragma once

#include <map>
#include <string>
#include <vector>

#include <cufault/intercept/call_site.hpp>

namespace cufault {

struct LabelledSite {
  std::string label{};
  CallSite site{};

  bool operator==(const LabelledSite&) const = default;
};

/// Something that a tool found in a program. Text, JSON, JUnit and HTML render this one type, and
/// know no tool. A host half reports findings, and a shim half may also log one as it is.
struct ToolFinding {
  std::string tool{};
  std::string kind{};     ///< A word for scripts, such as "leak".
  std::string message{};  ///< One line for a person.
  bool failed = true;     ///< Whether it fails the run. If not, it is only listed.
  std::string kernel{};   ///< The kernel at fault, if that is known.
  std::map<std::string, std::string> details{};  ///< More rows for a person, by label.
  std::string site_label = "stack";              ///< What happened at `site`, such as "allocated".
  CallSite site{};
  std::vector<LabelledSite> other_sites{};  ///< Only a host half can give these.

  static constexpr const char* key = "finding";
  static void fields(auto& field, auto& self) {
    field("tool", self.tool);
    field("kind", self.kind);
    field("message", self.message);
    field("failed", self.failed);
    field("kernel", self.kernel);
    field("detail", self.details);
    field("label", self.site_label);
  }

  bool operator==(const ToolFinding&) const = default;
};

}  // namespace cufault
