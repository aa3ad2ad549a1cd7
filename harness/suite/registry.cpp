#include "registry.hpp"

namespace cufault::detail {
namespace {

struct Entry {
  CaseInfo (*describe)();
  void (*body)(Trial&);
  const char* file;
  int line;
};

std::vector<Entry>& entries() {
  static std::vector<Entry> all;
  return all;
}

}  // namespace

Registration::Registration(CaseInfo (*describe)(), void (*body)(Trial&), const char* file,
                           int line) noexcept {
  entries().push_back({.describe = describe, .body = body, .file = file, .line = line});
}

std::vector<Case> registered_cases() {
  std::vector<Case> cases;
  for (const Entry& entry : entries()) {
    CaseInfo info = entry.describe();
    info.file = entry.file;
    info.line = entry.line;
    cases.push_back({.info = std::move(info), .body = entry.body});
  }
  return cases;
}

}  // namespace cufault::detail
