#include <re2/re2.h>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/explain.hpp>
#include <cufault/errors/error_codes.hpp>

#include "echoes.hpp"
#include "evidence.hpp"
#include "interpret.hpp"
#include "log_scanner.hpp"
#include "log_text.hpp"

namespace cufault::explain {
namespace {

/// A line that a program might have printed for what was asked.
std::string as_log_line(std::string_view query) {
  static const RE2 xid(R"((?i)xid[ :=]*(\d+))", RE2::Latin1);
  if (std::string number; RE2::FullMatch(std::string(query), xid, &number)) {
    return concat(xid_line_opening, "): ", number);
  }
  const auto code = error_named(query);
  const bool is_number = parse_number(query).has_value();  // Which may be an old one.
  return concat("CUDA error: ",
                code && (!is_number || *code == error_code::not_ready) ? error_name(*code) : query);
}

std::uint64_t reports_in(const Evidence& evidence) {
  std::uint64_t count = evidence.left_out();
  for (const Sighting& sighting : evidence.sightings()) {
    count += sighting.count;
  }
  return count;
}

}  // namespace

Explainer::Explainer() : evidence_(std::make_shared<Evidence>()) {}

void Explainer::read_log(const std::string& name,
                         const std::function<std::string_view()>& next_piece) {
  LogScanner scanner(name, *evidence_);
  for (std::string_view piece; !(piece = next_piece()).empty();) {
    scanner.read(piece);
  }
  scanner.finish();
}

bool Explainer::look_up(std::string_view query) {
  const std::uint64_t earlier = reports_in(*evidence_);
  LogScanner scanner(std::nullopt, *evidence_);
  scanner.read(as_log_line(trimmed(query)));
  scanner.finish();
  return reports_in(*evidence_) > earlier;
}

Explanation Explainer::explanation() const {
  Explanation explanation{causes_then_echoes(interpret(*evidence_)), evidence_->left_out()};
  if (evidence_->has(Hint::device_side_assertions) && !explanation.findings.empty()) {
    explanation.findings.front().notes.emplace_back(
        "Setting TORCH_USE_CUDA_DSA at run time does nothing: it is an option for building "
        "PyTorch. PyTorch names it after every CUDA error, with or without an assert.");
  }
  return explanation;
}

}  // namespace cufault::explain
