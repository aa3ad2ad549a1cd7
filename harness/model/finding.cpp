#include <cufault/base/text.hpp>
#include <cufault/model/finding.hpp>

namespace cufault {

std::string describe(const Report& report) {
  return concat(report.text, report.kernel.empty() ? "" : ", in " + report.kernel,
                report.line ? concat(" at ", report.file, ':', *report.line) : "");
}

}  // namespace cufault
