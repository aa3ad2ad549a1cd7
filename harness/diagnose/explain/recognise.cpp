#include <cufault/errors/error_codes.hpp>
#include <cufault/errors/error_table.hpp>
#include <cufault/errors/xid.hpp>

#include "advice.hpp"
#include "evidence.hpp"
#include "log_text.hpp"
#include "symptoms.hpp"

namespace cufault::explain {
namespace {

constexpr int highest_xid = 999;

/// False for a symptom that may stand beside the number of the error behind it.
bool is_error_itself(const Mention& mention) {
  const int index = symptom_phrases()[static_cast<std::size_t>(mention.value)].symptoms.back();
  const Symptom& symptom = symptoms()[static_cast<std::size_t>(index)];
  return symptom.code != 0 || !symptom.status.empty() || symptom.topic == Topic::nccl;
}

bool names_an_error(const Mention& mention) {
  return mention.role == Role::name || mention.role == Role::message ||
         mention.role == Role::common_message || mention.role == Role::plain_words ||
         (mention.role == Role::symptom && is_error_itself(mention));
}

/// These numbers cannot be an exit status, an HTTP status or a small count.
bool is_unmistakable(int number) {
  return number == error_code::insufficient_driver || (number >= 209 && number <= 226) ||
         number >= 700;
}

/// Returns 0 for a number that has never been a CUDA error code.
int code_for_number(int number) {
  const bool is_retired = number >= 6 && number <= 8;
  return find_error(number) == nullptr || is_retired ? code_for_old_number(number) : number;
}

std::optional<Report> read_name(const Mentions& mentions, const Mention& mention) {
  // Traces of healthy programs are full of queries that give this.
  if (mention.value == error_code::not_ready &&
      mentions.beside(mention, Side::either, {Role::error_prefix}) == nullptr) {
    return std::nullopt;
  }
  return Report{ReportKind::code, mention.value};
}

bool is_disclaimed(const Mentions& mentions, const Mention& mention) {
  const Side side = mention.role == Role::symptom ? Side::either : Side::before;
  return mentions.beside(mention, side, [&](const Mention& other) {
    return other.role == (other.begin < mention.begin ? Role::disclaimer : Role::retraction);
  }) != nullptr;
}

bool is_from_cuda(const Mentions& mentions, const Mention& mention) {
  using enum Role;
  if (mention.value == error_code::not_ready) {
    return mentions.beside(mention, Side::before, {error_prefix}) != nullptr;
  }
  if (mention.role != common_message) {
    return mention.role == message ||
           mentions.beside(mention, Side::before, {error_prefix, call}) != nullptr;
  }
  // If only the word CUDA is nearby, the message must not be part of a sentence, as in "if you run
  // out of memory".
  const std::string_view before = trimmed(tail(mentions.before(mention), 8));
  const bool is_standalone = before.empty() || !is_lower(before.back()) || before.ends_with("cuda");
  return mentions.beside(mention, Side::either, [&](const Mention& other) {
    return other.role == error_prefix || other.role == call || other.role == source_file ||
           (other.role == cuda_word && is_standalone);
  }) != nullptr;
}

std::optional<Report> read_message(const Mentions& mentions, const Mention& mention) {
  // Two codes may share a message, so the name decides.
  const auto is_its_name = [&](const Mention& other) {
    return other.role == Role::name &&
           (other.value == mention.value ||
            find_error(other.value)->message == find_error(mention.value)->message);
  };
  if (!is_from_cuda(mentions, mention) || is_disclaimed(mentions, mention) ||
      mentions.beside(mention, Side::either, is_its_name) != nullptr) {
    return std::nullopt;
  }
  return Report{ReportKind::code, mention.value};
}

/// Whether the number after "code" or "returned" is CUDA's.
bool is_cuda_number(const Mentions& mentions, const Mention& weak_prefix, int number) {
  if (mentions.beside(weak_prefix, Side::before, {Role::error_prefix}) != nullptr) {
    return true;
  }
  const std::string_view word = mentions.text_of(weak_prefix);
  if (const Mention* const call = mentions.beside(weak_prefix, Side::before, {Role::call})) {
    constexpr int max_gpus_named = 16;
    const bool counts_gpus = mentions.after(*call).starts_with("GetDeviceCount") ||
                             mentions.after(*call).starts_with("GetCount");
    const bool may_be_count = (word == "returned" && counts_gpus && number <= max_gpus_named) ||
                              (word == "failed" && mentions.before(weak_prefix).ends_with(", "));
    return !may_be_count;
  }
  // Other digits between the two words mean that this is a line of statistics.
  const Mention* const cuda =
      mentions.beside(weak_prefix, Side::before, {Role::cuda_word, Role::source_file});
  return is_unmistakable(number) && cuda != nullptr &&
         (cuda->role == Role::source_file ||
          std::ranges::none_of(mentions.after(*cuda).substr(0, weak_prefix.begin - cuda->end),
                               is_digit));
}

/// The number may follow a location, as in "CUDA error at step.cu:41: 700" or "in execute: 700".
std::optional<PrintedNumber> number_after(std::string_view text) {
  constexpr std::size_t max_location_length = 120;
  if (text.starts_with(" at ") || text.starts_with(" in ")) {
    text.remove_prefix(4);
    const std::string_view place = text.substr(
        0, std::min(text.substr(0, max_location_length).find(' '), max_location_length));
    const bool line_is_next =
        place.find('.') != std::string_view::npos && place.find(':') + 1 == place.size();
    return place.ends_with(':') && !line_is_next ? number_at_start(text.substr(place.size()))
                                                 : std::nullopt;
  }
  return number_at_start(text);
}

std::optional<Report> read_number(const Mentions& mentions, const Mention& error_prefix) {
  const auto number = number_after(mentions.after(error_prefix));
  if (!number || number->value == error_code::not_ready ||
      (number->has_unit && !is_unmistakable(number->value))) {
    return std::nullopt;
  }
  const int code = code_for_number(number->value);
  const std::string_view words = mentions.text_of(error_prefix);
  const bool is_from_cuda = error_prefix.role == Role::error_prefix
                                ? first_line(words) == words
                                : is_cuda_number(mentions, error_prefix, number->value);
  // A message is more reliable than a number, which may be an old code or a library's own.
  if (code == 0 || !is_from_cuda ||
      mentions.beside(error_prefix, Side::either, names_an_error) != nullptr) {
    return std::nullopt;
  }
  return Report{.kind = ReportKind::code, .value = code, .by_number_alone = true};
}

std::optional<Report> read_cublas_number(const Mentions& mentions, const Mention& error_prefix) {
  const auto number = number_at_start(mentions.after(error_prefix));
  const auto symptom = number ? symptom_for_cublas_status(number->value) : std::nullopt;
  if (!symptom || mentions.beside(error_prefix, Side::either, names_an_error) != nullptr) {
    return std::nullopt;
  }
  return Report{ReportKind::symptom, *symptom};
}

std::optional<Report> xid_report(std::optional<int> xid, std::string_view gpu) {
  return xid && *xid > 0 && *xid <= highest_xid
             ? std::optional(Report{.kind = ReportKind::xid, .value = *xid, .gpu = gpu})
             : std::nullopt;
}

/// After "NVRM: Xid (" comes "PCI:0000:3b:00): 79, pid=...".
std::optional<Report> read_xid_line(std::string_view after, std::string& scratch) {
  constexpr std::size_t max_start_length = 48;
  scratch = xid_line_opening;
  scratch += after.substr(0, max_start_length);
  std::erase_if(scratch, [](char c) { return is_line_end(c); });
  const auto line = parse_xid_line(scratch);
  auto report = line ? xid_report(line->xid, line->pci) : std::nullopt;
  // NVLink's Xid lines say whether the error is fatal.
  const bool is_nvlink = line && line->xid >= 144 && line->xid <= 150;
  if (report && is_nvlink && first_line(after).find(nonfatal) != std::string_view::npos) {
    report->detail = nonfatal;
  }
  return report;
}

/// An Xid as monitoring tools print it. Databases and NFS also use the word, so a GPU must be
/// named.
std::optional<Report> read_xid_word(const Mentions& mentions, const Mention& mention) {
  const bool is_about_gpu =
      without_filler(mentions.text_of(mention)).starts_with("XidCritical") ||
      mentions.beside(mention, Side::either, {Role::gpu_word, Role::cuda_word}) != nullptr;
  if (!is_about_gpu || mentions.beside(mention, Side::before, {Role::xid_line}) != nullptr) {
    return std::nullopt;
  }
  const auto number = number_at_start(mentions.after(mention));
  return xid_report(mention.role == Role::xid_word && number ? number->value : mention.value, "");
}

std::optional<Report> read_fence_report(int code, std::string_view after, std::string& scratch) {
  const auto subject = subject_of_fence_report(code, after, scratch);
  return subject ? std::optional(Report{ReportKind::fence_report, code, *subject}) : std::nullopt;
}

}  // namespace

std::optional<Report> recognise(const Mentions& mentions, const Mention& mention,
                                std::string& scratch) {
  switch (mention.role) {
    case Role::name: return read_name(mentions, mention);
    case Role::message:
    case Role::common_message:
    case Role::plain_words: return read_message(mentions, mention);
    case Role::error_prefix:
    case Role::weak_prefix: return read_number(mentions, mention);
    case Role::symptom:
      return is_disclaimed(mentions, mention) ? std::nullopt
                                              : read_symptom(mentions, mention, scratch);
    case Role::cublas_prefix: return read_cublas_number(mentions, mention);
    case Role::assertion: return read_assertion(mentions, mention, scratch);
    case Role::sanitizer_report:
      return Report{ReportKind::sanitizer_report, mention.value,
                    location_in_report(mentions.after(mention))};
    case Role::fence_report:
      return read_fence_report(mention.value, mentions.after(mention), scratch);
    case Role::xid_line: return read_xid_line(mentions.after(mention), scratch);
    case Role::sxid_line:
    case Role::sxid_message: return read_sxid(mentions, mention);
    case Role::xid_message:
    case Role::xid_word: return read_xid_word(mentions, mention);
    default: return std::nullopt;
  }
}

std::optional<int> number_printed_with(const Mentions& mentions, const Mention& mention) {
  const auto has_number = [&](const Mention& other) {
    return (other.role == Role::error_prefix || other.role == Role::weak_prefix) &&
           number_at_start(mentions.after(other)).has_value();
  };
  const Mention* const error_prefix =
      has_number(mention) ? &mention : mentions.beside(mention, Side::before, has_number);
  // Not TensorRT's "Error Code 1: Cuda Runtime (...)", whose number is its own.
  if (error_prefix == nullptr ||
      (error_prefix->role == Role::weak_prefix &&
       mentions.beside(*error_prefix, Side::before,
                       {Role::error_prefix, Role::call, Role::cuda_word}) == nullptr)) {
    return std::nullopt;
  }
  const auto number = number_at_start(mentions.after(*error_prefix));
  return number ? std::optional(number->value) : std::nullopt;
}

}  // namespace cufault::explain
