#include <cufault/base/text.hpp>
#include <cufault/model/failed_check.hpp>

namespace cufault {

bool matches(const FailedCheck& expected, const FailedCheck& observed) {
  return observed.claim.find(expected.claim) != std::string::npos &&
         (!expected.position || expected.position == observed.position) &&
         (expected.value.empty() || expected.value == observed.value) &&
         (!expected.count || expected.count == observed.count);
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
