#include <re2/re2.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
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
#include "symptoms.hpp"
#include "timeline.hpp"
#include "vocabulary.hpp"

namespace cufault::explain {
namespace {

constexpr std::size_t window_size = std::size_t{1} << 18U;

/// The line around a mention. It is redacted before it is cut, which could hide a secret's name.
std::string quoted_line(const Mentions& mentions, const Mention& mention) {
  constexpr std::size_t margin = 160;
  const Redactor redactor({}, {});
  const std::string before = redactor.redact(last_line(mentions.before(mention)));
  const std::string after = redactor.redact(first_line(mentions.after(mention)));
  return std::string(trimmed(concat(before.size() > margin ? "..." : "", tail(before, margin),
                                    unwrapped(mentions.text_of(mention)), after.substr(0, margin),
                                    after.size() > margin ? "..." : "")));
}

/// Reads one log through a window of fixed size, and so never holds a whole line.
class LogScanner {
 public:
  /// Text without a name is a query, and is not quoted.
  LogScanner(std::optional<std::string> name, Evidence& evidence)
      : name_(std::move(name)), evidence_(&evidence), timeline_(++evidence.logs) {}

  void read(std::string_view piece) {
    while (!piece.empty()) {
      const std::string_view part = piece.substr(0, window_size);
      piece.remove_prefix(part.size());
      cleaner_.append(part, window_);
      while (window_.size() >= window_size) {
        // Phrases near the end wait for the text after them, and keep the text before them.
        scan(std::string_view(window_).substr(0, window_size), window_size - context_size);
        window_.erase(0, scanned_ - context_size);
        scanned_ = context_size;
      }
    }
  }

  void finish() {
    scan(window_, window_.size());
    timeline_.finish();
  }

 private:
  void scan(std::string_view text, std::size_t end) {
    mentions_.find_in(text);
    std::size_t followed = scanned_;
    const auto follow_to = [&](std::size_t offset) {
      timeline_.advance(text.substr(followed), offset - followed);
      followed = offset;
    };
    for (const Mention& mention : mentions_.all()) {
      if (mention.begin < scanned_ || mention.begin >= end) {
        continue;
      }
      if (mention.role == Role::hint) {
        evidence_->hints.insert(static_cast<Hint>(mention.value));
      } else if (mention.role == Role::boot) {
        follow_to(mention.begin);
        timeline_.add_boot();
      } else if (mention.role == Role::rank_progress && timeouts_ != nullptr) {
        std::ranges::max_element(*timeouts_, {}, &Occurrence::order)
            ->ranks.read_line(mentions_.line_of(mention));
      } else if (const auto report = recognise(mentions_, mention, scratch_)) {
        follow_to(mention.begin);
        take(*report, mention);
      }
    }
    follow_to(end);
    scanned_ = end;
  }

  void take(const Report& report, const Mention& mention) {
    const Origin origin = timeline_.origin();
    History* const history = history_for(report, origin, *evidence_);
    if (history == nullptr) {
      return;
    }
    Occurrence& occurrence = count_report(report, origin, *history);
    timeline_.watch(*history, origin);
    if (report.kind == ReportKind::symptom &&
        symptoms()[static_cast<std::size_t>(report.value)].details == Details::ranks) {
      occurrence.ranks.read_line(mentions_.line_of(mention));
      timeouts_ = history;
    }
    if (occurrence.count == 1) {
      occurrence.order = evidence_->reports;
    } else if (!occurrence.is_torn || report.is_torn) {
      return;
    }
    if (name_) {
      occurrence.first = Quote{*name_, origin.line.number, quoted_line(mentions_, mention)};
    }
    occurrence.before = mentions_.before(mention);
    occurrence.from_phrase =
        concat(tail(mentions_.text_of(mention), context_size), mentions_.after(mention));
    occurrence.phrase_size = occurrence.from_phrase.size() - mentions_.after(mention).size();
    occurrence.printed_number = number_printed_with(mentions_, mention);
    occurrence.by_number_alone = report.by_number_alone;
    occurrence.is_torn = report.is_torn;
  }

  std::optional<std::string> name_;
  Evidence* evidence_;
  Timeline timeline_;
  LogCleaner cleaner_;
  Mentions mentions_;
  std::string window_ = "\n";
  std::size_t scanned_ = 0;      ///< Mentions that start before this offset have been handled.
  History* timeouts_ = nullptr;  ///< Of collectives, once this log has had one.
  std::string scratch_;
};

/// Turns a query into a line that a program might have printed.
std::string as_log_line(std::string_view query) {
  static const RE2 xid(R"((?i)(s?)xid[ :=]*(\d+))", RE2::Latin1);
  std::string of_switch;
  if (std::string number; RE2::FullMatch(std::string(query), xid, &of_switch, &number)) {
    return concat(of_switch.empty() ? xid_line_opening : sxid_line_opening, "): ", number);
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
