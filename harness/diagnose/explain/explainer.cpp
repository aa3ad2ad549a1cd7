#include <re2/re2.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include <cufault/base/number.hpp>
#include <cufault/base/redaction.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/explain.hpp>
#include <cufault/errors/error_codes.hpp>

#include "evidence.hpp"
#include "log_cleaner.hpp"
#include "log_text.hpp"
#include "mentions.hpp"
#include "vocabulary.hpp"

namespace cufault::explain {
namespace {

constexpr std::size_t window_size = std::size_t{1} << 18U;
constexpr std::size_t max_gpus = 64;

/// The line around a mention. It is redacted before it is cut, which could hide a secret's name.
std::string line_of(const Mentions& mentions, const Mention& mention) {
  constexpr std::size_t margin = 160;
  const Redactor redactor({}, {});
  const std::string before = redactor.redact(last_line(mentions.before(mention)));
  const std::string after = redactor.redact(first_line(mentions.after(mention)));
  return std::string(trimmed(concat(before.size() > margin ? "..." : "", tail(before, margin),
                                    unwrapped(mentions.text_of(mention)), after.substr(0, margin),
                                    after.size() > margin ? "..." : "")));
}

/// Counts a report. The result is valid until the next call, and is null beyond the limit.
Occurrence* count_report(const Report& report, Evidence& evidence) {
  const auto& [kind, value, detail, by_number_alone, gpu] = report;
  ++evidence.reports;
  auto found = evidence.indices.find(std::tuple(kind, value, detail));
  if (found == evidence.indices.end()) {
    if (!detail.empty() && evidence.details == Evidence::max_details) {
      ++evidence.left_out;
      return nullptr;
    }
    evidence.details += detail.empty() ? 0U : 1U;
    found = evidence.indices
                .emplace(std::tuple(kind, value, std::string(detail)), evidence.occurrences.size())
                .first;
    evidence.occurrences.push_back({.kind = kind, .value = value, .detail = std::string(detail)});
  }
  Occurrence& occurrence = evidence.occurrences[found->second];
  ++occurrence.count;
  return &occurrence;
}

/// Reads one log through a window of fixed size, and so never holds a whole line.
class LogScanner {
 public:
  /// Text without a name is a query, and is not quoted.
  LogScanner(std::optional<std::string> name, Evidence& evidence)
      : name_(std::move(name)), evidence_(&evidence) {}

  void read(std::string_view piece) {
    while (!piece.empty()) {
      const std::string_view part = piece.substr(0, window_size);
      piece.remove_prefix(part.size());
      cleaner_.append(part, window_);
      if (window_.size() < window_size) {
        continue;
      }
      // Phrases near the end wait for the text after them, and keep the text before them.
      scan_up_to(window_.size() - context_size);
      line_at(scanned_);
      window_.erase(0, scanned_ - context_size);
      scanned_ = counted_ = context_size;
    }
  }

  void finish() { scan_up_to(window_.size()); }

 private:
  void scan_up_to(std::size_t end) {
    mentions_.find_in(window_);
    for (const Mention& mention : mentions_.all()) {
      if (mention.begin >= scanned_ && mention.begin < end) {
        take(mention);
      }
    }
    scanned_ = end;
  }

  void take(const Mention& mention) {
    if (mention.role == Role::hint) {
      evidence_->hints.insert(static_cast<Hint>(mention.value));
    }
    const auto report = recognise(mentions_, mention, scratch_);
    Occurrence* const occurrence = report ? count_report(*report, *evidence_) : nullptr;
    if (!report || occurrence == nullptr) {
      return;
    }
    if (!report->gpu.empty() && occurrence->gpus.size() < max_gpus &&
        !occurrence->gpus.contains(report->gpu)) {
      occurrence->gpus.emplace(report->gpu);
    }
    if (occurrence->count > 1) {
      return;
    }
    if (name_) {
      occurrence->first = Quote{*name_, line_at(mention.begin), line_of(mentions_, mention)};
    }
    occurrence->before = mentions_.before(mention);
    occurrence->from_phrase =
        concat(tail(mentions_.text_of(mention), context_size), mentions_.after(mention));
    occurrence->phrase_size = occurrence->from_phrase.size() - mentions_.after(mention).size();
    occurrence->printed_number = number_printed_with(mentions_, mention);
    occurrence->by_number_alone = report->by_number_alone;
  }

  std::uint64_t line_at(std::size_t offset) {
    const std::string_view passed = std::string_view(window_).substr(counted_, offset - counted_);
    line_ += static_cast<std::uint64_t>(std::ranges::count(passed, '\n'));
    counted_ = offset;
    return line_;
  }

  std::optional<std::string> name_;
  Evidence* evidence_;
  LogCleaner cleaner_;
  Mentions mentions_;
  std::string window_;
  std::size_t scanned_ = 0;  ///< Mentions that start before this offset have been handled.
  std::size_t counted_ = 0;  ///< The offset at which the line is `line_`.
  std::uint64_t line_ = 1;
  std::string scratch_;
};

/// Turns a query into a line that a program might have printed.
std::string as_log_line(std::string_view query) {
  static const RE2 xid(R"((?i)xid[ :=]*(\d+))", RE2::Latin1);
  if (std::string number; RE2::FullMatch(std::string(query), xid, &number)) {
    return concat(xid_line_opening, "): ", number);
  }
  const auto code = error_named(query);
  const bool is_number = parse_number(query).has_value();  // It may be from before CUDA 10.1.
  return concat("CUDA error: ",
                code && (!is_number || *code == error_code::not_ready) ? error_name(*code) : query);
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
  const std::uint64_t earlier = evidence_->reports;
  LogScanner scanner(std::nullopt, *evidence_);
  scanner.read(as_log_line(trimmed(query)));
  scanner.finish();
  return evidence_->reports > earlier;
}

Explanation Explainer::explanation() const { return interpret(*evidence_); }

}  // namespace cufault::explain
