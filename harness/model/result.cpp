#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/model/result.hpp>

namespace cufault {

const Attempt* telling_attempt(const Result& result) {
  const auto weight = [&](const Attempt& attempt) {
    const Verdict verdict = attempt.judgement.verdict;
    return std::pair(verdict == result.judgement.verdict, verdict != Verdict::pass);
  };
  const auto attempt = std::ranges::max_element(result.attempts, {}, weight);
  return attempt == result.attempts.end() ? nullptr : &*attempt;
}

std::string title_of(const std::string& name, Detector detector) {
  return detector == Detector::plain ? name : concat(name, " [", name_of(detector), ']');
}

}  // namespace cufault
