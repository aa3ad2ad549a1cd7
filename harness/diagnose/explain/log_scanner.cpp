#include "log_scanner.hpp"

#include <algorithm>

#include <cufault/base/text.hpp>

#include "log_text.hpp"
#include "recognise.hpp"

namespace cufault::explain {
namespace {

constexpr std::size_t window_size = std::size_t{1} << 18U;
constexpr std::size_t max_gpus = 64;

std::string line_of(const Mentions& mentions, const Mention& mention) {
  constexpr std::size_t margin = 160;
  const std::string_view before = last_line(mentions.before(mention));
  const std::string_view after = first_line(mentions.after(mention));
  return std::string(trimmed(concat(before.size() > margin ? "..." : "", tail(before, margin),
                                    unwrapped(mentions.text_of(mention)), after.substr(0, margin),
                                    after.size() > margin ? "..." : "")));
}

}  // namespace

LogScanner::LogScanner(std::optional<std::string> name, Evidence& evidence)
    : name_(std::move(name)), evidence_(&evidence) {}

void LogScanner::read(std::string_view piece) {
  while (!piece.empty()) {
    const std::string_view part = piece.substr(0, window_size);
    piece.remove_prefix(part.size());
    cleaner_.append(part, window_);
    if (window_.size() < window_size) {
      continue;
    }
    // What is near the end waits for its context, and keeps that before it.
    scan_up_to(window_.size() - reach);
    line_at(scanned_);
    window_.erase(0, scanned_ - reach);
    scanned_ = counted_ = reach;
  }
}

void LogScanner::finish() { scan_up_to(window_.size()); }

void LogScanner::scan_up_to(std::size_t end) {
  mentions_.find_in(window_);
  for (const Mention& mention : mentions_.all()) {
    if (mention.begin >= scanned_ && mention.begin < end) {
      take(mention);
    }
  }
  scanned_ = end;
}

void LogScanner::take(const Mention& mention) {
  if (mention.role == Role::hint) {
    evidence_->add(static_cast<Hint>(mention.value));
  }
  const auto report = recognise(mentions_, mention, scratch_);
  Sighting* const sighting = report ? evidence_->count(report->identity) : nullptr;
  if (!report || sighting == nullptr) {
    return;
  }
  if (!report->gpu.empty() && sighting->gpus.size() < max_gpus &&
      !sighting->gpus.contains(report->gpu)) {
    sighting->gpus.emplace(report->gpu);
  }
  if (sighting->count > 1) {
    return;
  }
  if (name_) {
    sighting->first = Quote{*name_, line_at(mention.begin), line_of(mentions_, mention)};
  }
  sighting->before = mentions_.before(mention);
  sighting->from_phrase = concat(tail(mentions_.text_of(mention), reach), mentions_.after(mention));
  sighting->printed_number = number_printed_with(mentions_, mention);
  sighting->by_number_alone = report->by_number_alone;
}

std::uint64_t LogScanner::line_at(std::size_t offset) {
  const std::string_view passed = std::string_view(window_).substr(counted_, offset - counted_);
  line_ += static_cast<std::uint64_t>(std::ranges::count(passed, '\n'));
  counted_ = offset;
  return line_;
}

}  // namespace cufault::explain
