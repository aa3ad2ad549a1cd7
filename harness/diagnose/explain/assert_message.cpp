#include <re2/re2.h>

#include <algorithm>
#include <array>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

#include "advice.hpp"
#include "log_text.hpp"

namespace cufault::explain {
namespace {

constexpr auto npos = std::string_view::npos;

struct KnownAssert {
  const char* pattern;  ///< Matches "FILE KERNEL CONDITION" without filler.
  Advice advice;
};

/// The first that matches applies.
constexpr auto known_asserts = std::to_array<KnownAssert>({
    {"(NLLLoss2d|nllloss2d|SpatialClassNLL).*(?i:nclasses)",
     {"a pixel's label is out of range",
      "A mask holds a value that is not a class of the model: often 255, from a black and white "
      "image or as the mark for pixels to ignore.",
      "Map pixel values to the classes 0 to N-1, or pass ignore_index=255. `cufault labels "
      "--classes N` finds the values in a saved mask.",
      "labels/mask_pixels_as_classes labels/wrong_ignore_index"}},
    {"(?i)nclasses|label.{0,8}<.{0,12}classes",
     {"a class label is out of range",
      "A label is negative, or not below the number of the model's outputs. Labels may start at 1, "
      "one may be stray, or the last layer may be too narrow.",
      "Scan the labels with `cufault labels FILE --classes N`, where N is the width of the last "
      "layer.",
      "labels/one_based labels/stray_label labels/head_narrower_than_data_set "
      "labels/wrong_ignore_index"}},
    {"srcSelectDimSize|inddimsize|EmbeddingBag",
     {"an embedding index is past its table",
      "An index into an embedding, or one given to index_select, is negative or not below the "
      "table's length: a token that was added to the tokenizer, or a sequence longer than the "
      "model's positions.",
      "Compare the smallest and the largest id with the table's length. Resize the embedding after "
      "adding tokens, and truncate sequences.",
      "labels/token_added_without_growing_embedding labels/position_past_table"}},
    {"dstAddDimSize",
     {"an index of index_add is out of range",
      "An index is negative, or not below the size of the output.",
      "Ids that start at 0 need max(id) + 1 rows.", "labels/largest_id_as_count"}},
    {"idxdim|ScatterGather",
     {"a scatter or gather index is out of range",
      "An index given to scatter, gather or one_hot is negative, or not below the size of that "
      "dimension. A label of -100 or 255 that a loss would ignore is not ignored here.",
      "Compare the smallest and the largest index with that size, and mask or clamp the entries "
      "that are to be ignored.",
      "labels/largest_id_as_count labels/wrong_ignore_index"}},
    {"inputval>=zero|input>=0.{1,4}input<=1",
     {"binary cross-entropy got NaN or logits",
      "The input of binary cross-entropy is not in [0, 1]. Either it is logits, with no sigmoid, "
      "or it is NaN from an earlier step.",
      "Use the loss that takes logits (BCEWithLogitsLoss). If there is a sigmoid already, find the "
      "first NaN: the assert is only where it was noticed.",
      "labels/logits_given_to_bce labels/nan_given_to_bce batches/last_batch_of_one"}},
    {"targetval>=zero",
     {"a target of binary cross-entropy is not in [0, 1]",
      "A target is a class number, a pixel value such as 255, -1 or NaN.",
      "Scale or map the targets to 0 and 1.",
      "labels/mask_pixels_as_classes labels/negative_class"}},
    {"probabilitytensor|Multinomial",
     {"sampling got probabilities that are not valid",
      "The probabilities given to multinomial hold NaN, infinity or a negative number, usually "
      "because the logits overflowed or were all masked.",
      "Find the first layer whose output is not finite. Try bf16 or fp32 for fp16, and check for a "
      "temperature of 0.",
      "arithmetic/softmax_overflows"}},
    {R"((?i)outofbounds|outofrange|sizes\[i\])",
     {"an index is out of range",
      "A tensor was indexed with a tensor that holds a value outside the dimension's size.",
      "Compare the smallest and the largest index with that size. The same step on the CPU, "
      "without torch.compile, names the value.",
      "labels/largest_id_as_count labels/position_past_table"}},
});

/// Consumes `word` from the start of `text`, ignoring filler.
bool take_word(std::string_view& text, std::string_view word) {
  for (const char letter : word) {
    while (!text.empty() && is_filler(text.front())) {
      text.remove_prefix(1);
    }
    if (!text.starts_with(letter)) {
      return false;
    }
    text.remove_prefix(1);
  }
  return true;
}

/// A pasted line may have lost its backticks, or its full stop.
std::size_t condition_end(std::string_view text, std::size_t from) {
  const std::size_t quoted = text.find("`failed", from);
  return quoted != npos ? quoted : text.find("failed.", from);
}

/// `before` ends inside "block: [".
SourceLocation location_of_assert(std::string_view before) {
  static const RE2 place(R"((?:.*[^\w.+-])?([\w.+-]+\.\w+):(\d+): ?(.*?):? ?block: ?\[[\d, ]*)",
                         RE2::Latin1);
  // If the line was wrapped, its start is on those above.
  for (const std::string& line : {std::string(last_line(before)), unwrapped(before)}) {
    SourceLocation found;
    std::string number;
    if (RE2::FullMatch(line, place, &found.file, &number, &found.kernel) &&
        found.kernel.find("block: [") == npos) {
      found.line = parse_number(number);
      return found;
    }
  }
  return {};
}

}  // namespace

std::optional<std::string_view> condition_of_assert(std::string_view after, std::string& scratch) {
  constexpr std::size_t max_index_length = 24;
  constexpr std::size_t max_condition_length = 1024;
  constexpr std::size_t step = 64;
  constexpr std::size_t overlap = 8;
  const std::size_t index_end = after.substr(0, max_index_length).find(']');
  after.remove_prefix(index_end == npos ? after.size() : index_end);
  if (!take_word(after, "]Assertion")) {
    return std::nullopt;
  }
  // A little at a time, since this runs for each of millions of lines.
  scratch.clear();
  for (std::size_t at = 0; at < std::min(after.size(), max_condition_length); at += step) {
    const std::size_t from = scratch.size() - tail(scratch, overlap).size();
    append_without_filler(after.substr(at, step), scratch);
    const std::string_view condition =
        std::string_view(scratch).substr(0, condition_end(scratch, from));
    if (condition.find("thread:[", from) != npos || condition.find("block:[", from) != npos) {
      break;
    }
    if (condition.size() < scratch.size()) {
      return condition;
    }
  }
  return "";
}

void describe_assert(const Occurrence& occurrence, LogFinding& finding) {
  static const RE2 quoted(R"(Assertion ?`?(.*?)(?:` ?failed| ?failed\.))", RE2::Latin1);
  std::string condition;
  RE2::PartialMatch(unwrapped(occurrence.from_phrase), quoted, &condition);
  finding.source = location_of_assert(occurrence.before);
  finding.title = concat("the assert `", condition, "` failed");
  finding.cause = "A kernel found that this condition does not hold for its input.";
  finding.remedy =
      "Read the kernel at that line, and check on the host the values that the condition tests.";
  const std::string text =
      without_filler(concat(finding.source.file, finding.source.kernel, condition));
  const auto* const known = std::ranges::find_if(known_asserts, [&](const KnownAssert& each) {
    return RE2::PartialMatch(text, RE2(each.pattern, RE2::Latin1));
  });
  if (known != known_asserts.end()) {
    apply(known->advice, finding);
  }
}

}  // namespace cufault::explain
