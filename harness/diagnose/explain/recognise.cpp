#include "recognise.hpp"

#include <cufault/errors/error_codes.hpp>
#include <cufault/errors/error_table.hpp>
#include <cufault/errors/xid.hpp>

#include "assert_reading.hpp"
#include "log_text.hpp"
#include "sanitizer_reading.hpp"

namespace cufault::explain {
namespace {

constexpr int highest_xid = 999;

bool names_an_error(const Mention& mention) {
  return mention.role == Role::name || mention.role == Role::message ||
         mention.role == Role::common_message || mention.role == Role::plain_words ||
         mention.role == Role::symptom;
}

/// No exit status, HTTP status or small count is one of these.
bool is_unmistakable(int number) {
  return number == error_code::insufficient_driver || (number >= 209 && number <= 226) ||
         number >= 700;
}

/// 0 for a number that never was an error's.
int code_for_number(int number) {
  const bool is_retired = number >= 6 && number <= 8;
  return find_error(number) == nullptr || is_retired ? code_for_old_number(number) : number;
}

std::optional<Report> read_name(const Mentions& mentions, const Mention& mention) {
  // Traces of healthy programs are full of queries that give this.
  if (mention.value == error_code::not_ready &&
      mentions.beside(mention, Side::either, {Role::lead}) == nullptr) {
    return std::nullopt;
  }
  return Report{{Sign::code, mention.value}};
}

bool is_disclaimed(const Mentions& mentions, const Mention& mention) {
  return mentions.beside(mention, Side::before, {Role::disclaimer}) != nullptr;
}

bool is_cudas(const Mentions& mentions, const Mention& mention) {
  using enum Role;
  if (mention.value == error_code::not_ready) {
    return mentions.beside(mention, Side::before, {lead}) != nullptr;
  }
  if (mention.role != common_message) {
    return mention.role == message
               ? !is_disclaimed(mentions, mention)
               : mentions.beside(mention, Side::before, {lead, call}) != nullptr;
  }
  // With only the word CUDA to go by, it must not be part of a sentence: "if you run out of
  // memory".
  const std::string_view before = trimmed(tail(mentions.before(mention), 8));
  const bool stands_apart = before.empty() || !is_lower(before.back()) || before.ends_with("cuda");
  return mentions.beside(mention, Side::either, [&](const Mention& other) {
    return other.role == lead || other.role == call || other.role == source_file ||
           (other.role == cuda_word && stands_apart);
  }) != nullptr;
}

std::optional<Report> read_message(const Mentions& mentions, const Mention& mention) {
  // Two codes may share a message, so the name decides.
  const auto is_its_name = [&](const Mention& other) {
    return other.role == Role::name &&
           (other.value == mention.value ||
            find_error(other.value)->message == find_error(mention.value)->message);
  };
  if (!is_cudas(mentions, mention) ||
      mentions.beside(mention, Side::either, is_its_name) != nullptr) {
    return std::nullopt;
  }
  return Report{{Sign::code, mention.value}};
}

/// Whether the number after "code" or "returned" is CUDA's.
bool is_cudas_number(const Mentions& mentions, const Mention& weak_lead, int number) {
  if (mentions.beside(weak_lead, Side::before, {Role::lead}) != nullptr) {
    return true;
  }
  const std::string_view word = mentions.text_of(weak_lead);
  if (const Mention* const call = mentions.beside(weak_lead, Side::before, {Role::call})) {
    constexpr int max_gpus_named = 16;
    const bool counts_gpus = mentions.after(*call).starts_with("GetDeviceCount") ||
                             mentions.after(*call).starts_with("GetCount");
    const bool may_be_count = (word == "returned" && counts_gpus && number <= max_gpus_named) ||
                              (word == "failed" && mentions.before(weak_lead).ends_with(", "));
    return !may_be_count;
  }
  // Other numbers on the way show a line of figures.
  const Mention* const cuda =
      mentions.beside(weak_lead, Side::before, {Role::cuda_word, Role::source_file});
  return is_unmistakable(number) && cuda != nullptr &&
         (cuda->role == Role::source_file ||
          std::ranges::none_of(mentions.after(*cuda).substr(0, weak_lead.begin - cuda->end),
                               is_digit));
}

/// It may stand behind a place, as in "CUDA error at step.cu:41: 700" or "in execute: 700".
std::optional<PrintedNumber> number_after(std::string_view text) {
  constexpr std::size_t longest_place = 120;
  if (text.starts_with(" at ") || text.starts_with(" in ")) {
    text.remove_prefix(4);
    const std::string_view place =
        text.substr(0, std::min(text.substr(0, longest_place).find(' '), longest_place));
    const bool line_is_next =
        place.find('.') != std::string_view::npos && place.find(':') + 1 == place.size();
    return place.ends_with(':') && !line_is_next ? number_at_start(text.substr(place.size()))
                                                 : std::nullopt;
  }
  return number_at_start(text);
}

std::optional<Report> read_number(const Mentions& mentions, const Mention& lead) {
  const auto number = number_after(mentions.after(lead));
  if (!number || number->value == error_code::not_ready ||
      (number->has_unit && !is_unmistakable(number->value))) {
    return std::nullopt;
  }
  const int code = code_for_number(number->value);
  const std::string_view words = mentions.text_of(lead);
  const bool is_cudas = lead.role == Role::lead ? first_line(words) == words
                                                : is_cudas_number(mentions, lead, number->value);
  // A message is surer than a number, which may be an old one or the library's own.
  if (code == 0 || !is_cudas || mentions.beside(lead, Side::either, names_an_error) != nullptr) {
    return std::nullopt;
  }
  return Report{.identity = {Sign::code, code}, .by_number_alone = true};
}

std::optional<Report> read_symptom(const Mentions& mentions, const Mention& mention) {
  return is_disclaimed(mentions, mention) ? std::nullopt
                                          : std::optional(Report{{Sign::symptom, mention.value}});
}

std::optional<Report> read_cublas_number(const Mentions& mentions, const Mention& lead) {
  const auto number = number_at_start(mentions.after(lead));
  const auto symptom = number ? symptom_for_cublas_status(number->value) : std::nullopt;
  if (!symptom || mentions.beside(lead, Side::either, names_an_error) != nullptr) {
    return std::nullopt;
  }
  return Report{{Sign::symptom, *symptom}};
}

std::optional<Report> xid_report(std::optional<int> xid, std::string_view gpu) {
  return xid && *xid > 0 && *xid <= highest_xid
             ? std::optional(Report{.identity = {Sign::xid, *xid}, .gpu = gpu})
             : std::nullopt;
}

/// After "NVRM: Xid (" comes "PCI:0000:3b:00): 79, pid=...".
std::optional<Report> read_xid_line(std::string_view after, std::string& scratch) {
  constexpr std::size_t longest_start = 48;
  scratch = xid_line_opening;
  scratch += after.substr(0, longest_start);
  std::erase_if(scratch, [](char c) { return is_line_end(c); });
  const auto line = parse_xid_line(scratch);
  auto report = line ? xid_report(line->xid, line->pci) : std::nullopt;
  // NVLink's Xids say how grave each is.
  const bool is_of_nvlink = line && line->xid >= 144 && line->xid <= 150;
  if (report && is_of_nvlink && first_line(after).find(nonfatal) != std::string_view::npos) {
    report->identity.detail = nonfatal;
  }
  return report;
}

/// As monitors report one. Databases and NFS have xids too.
std::optional<Report> read_xid_word(const Mentions& mentions, const Mention& mention) {
  const bool is_gpus =
      squeezed(mentions.text_of(mention)).starts_with("XidCritical") ||
      mentions.beside(mention, Side::either, {Role::gpu_word, Role::cuda_word}) != nullptr;
  if (!is_gpus || mentions.beside(mention, Side::before, {Role::xid_line}) != nullptr) {
    return std::nullopt;
  }
  const auto number = number_at_start(mentions.after(mention));
  return xid_report(mention.role == Role::xid_word && number ? number->value : mention.value, "");
}

std::optional<Report> read_assertion(std::string_view after, std::string& scratch) {
  const auto condition = condition_of_assert(after, scratch);
  if (!condition) {
    return std::nullopt;
  }
  return Report{condition->empty() ? Identity{Sign::code, error_code::device_assert}
                                   : Identity{Sign::assertion, 0, *condition}};
}

}  // namespace

std::optional<Report> recognise(const Mentions& mentions, const Mention& mention,
                                std::string& scratch) {
  switch (mention.role) {
    case Role::name: return read_name(mentions, mention);
    case Role::message:
    case Role::common_message:
    case Role::plain_words: return read_message(mentions, mention);
    case Role::lead:

    case Role::weak_lead: return read_number(mentions, mention);
    case Role::symptom: return read_symptom(mentions, mention);
    case Role::cublas_lead: return read_cublas_number(mentions, mention);
    case Role::assertion: return read_assertion(mentions.after(mention), scratch);
    case Role::sanitizer_report:
      return Report{
          {Sign::sanitizer_report, mention.value, place_in_report(mentions.after(mention))}};
    case Role::xid_line: return read_xid_line(mentions.after(mention), scratch);
    case Role::xid_message:
    case Role::xid_word: return read_xid_word(mentions, mention);
    default: return std::nullopt;
  }
}

std::optional<int> number_printed_with(const Mentions& mentions, const Mention& mention) {
  const auto has_number = [&](const Mention& other) {
    return (other.role == Role::lead || other.role == Role::weak_lead) &&
           number_at_start(mentions.after(other)).has_value();
  };
  const Mention* const lead =
      has_number(mention) ? &mention : mentions.beside(mention, Side::before, has_number);
  // Not TensorRT's "Error Code 1: Cuda Runtime (...)", whose number is its own.
  if (lead == nullptr || (lead->role == Role::weak_lead &&
                          mentions.beside(*lead, Side::before,
                                          {Role::lead, Role::call, Role::cuda_word}) == nullptr)) {
    return std::nullopt;
  }
  const auto number = number_at_start(mentions.after(*lead));
  return number ? std::optional(number->value) : std::nullopt;
}

}  // namespace cufault::explain
