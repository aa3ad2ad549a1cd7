#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

#include "advice.hpp"
#include "log_text.hpp"

namespace cufault::explain {
namespace {

struct FenceHeadline {
  const char* pattern;
  Advice advice;
};

/// The first that matches applies. The error's own advice fills the gaps.
constexpr auto fence_headlines = std::to_array<FenceHeadline>({
    {"cudaErrorAssert in",
     {.remedy = "Read the assert in that kernel, and check on the host the values that it tests. "
                "Its own line, with the condition, goes to the process's standard error."}},
    {"cudaErrorMisalignedAddress in",
     {.remedy = "Align the offset, or use scalar accesses for a view that is not aligned. If the "
                "kernel relies on cudaMalloc's alignment, give the fence --align 512."}},
    {"a freed allocation",
     {"a kernel uses freed memory", "The kernel was given a pointer that outlived its buffer.",
      "Keep the buffer until the kernel, or the graph that holds its address, has finished. The "
      "report shows where it was freed.",
      "memory/stale_pointer_after_resize memory/use_after_free_async "
      "memory/graph_outlives_buffer"}},
    {"past the end of",
     {"an access past the end of a buffer",
      "An index is too large, or the buffer too small. Without the fence this may silently reach "
      "the next buffer.",
      "Guard the access with index < count. Look for <= in place of <, for the spare threads of a "
      "grid that was rounded up, or for a size given in elements and not bytes.",
      "memory/one_past_the_end memory/missing_bounds_guard memory/allocation_size_in_elements"}},
    {"before (the start of )?an allocation",
     {"an access before the start of a buffer",
      "An index is negative. Without the fence this may silently reach the previous buffer.",
      "Look for index - 1 at the first element, or for a -1 that stands for a missing value.",
      "memory/read_before_the_start"}},
    {" in shared memory",
     {"an access outside shared memory", "An index is beyond the block's shared memory.",
      "Check the kernel's index. The size of dynamic shared memory in a launch is in bytes.",
      "memory/shared_size_in_elements memory/shared_tile_without_halo"}},
    {" in local memory",
     {"an access outside a thread's local memory",
      "An index is beyond a local array, or the stack overflowed.",
      "Check the index against the array's size, and bound any recursion.",
      "memory/local_list_overflows memory/recursion_overflows_stack"}},
    {R"(at address 0x[0-9a-f]{1,3}\b)",
     {"an access through a null pointer", "The kernel was given a pointer that was never set.",
      "Check the launch's arguments, and the result of the allocation.", "memory/null_write"}},
    {"cudaErrorIllegalAddress in",
     {.remedy = "Check the kernel's indices against its buffers' sizes, and that each buffer is "
                "device memory that is still allocated."}},
});

/// What the headline says after the error's name.
struct FencedPlace {
  std::string suspects;  ///< A kernel's name, or words such as "one of a, b".
  std::string file;
  std::string line;
};

FencedPlace place_of_fault(std::string_view after) {
  // A line in a header comes with the function that was inlined from it.
  static const RE2 place(R"(^ *(.*?)(?: at (?:\S+ at )?(.+?):(\d+)|[:;"]| *$))", RE2::Latin1);
  FencedPlace found;
  RE2::PartialMatch(std::string(first_line(after)), place, &found.suspects, &found.file,
                    &found.line);
  return found;
}

/// The first line of one of the indented rows, whatever prefix the log has given it.
std::string row_of_report(std::string_view after, std::string_view label) {
  const std::string_view report = after.substr(0, after.find(fence_prefix));
  const std::string margin = concat("    ", label, "  ");
  const std::size_t start = report.find(margin);
  if (start == std::string_view::npos) {
    return "";
  }
  const std::string_view row = first_line(report.substr(start + margin.size()));
  return std::string(trimmed(row.substr(0, row.find('"'))));
}

}  // namespace

std::optional<std::string_view> subject_of_fence_report(int code, std::string_view after,
                                                        std::string& scratch) {
  static const RE2 redzone(R"(^ (past the end|before the start) of an allocation)", RE2::Latin1);
  if (code != 0) {
    const auto [suspects, file, line] = place_of_fault(after);
    scratch = concat(suspects, ' ', file, ':', line);
  } else if (RE2::PartialMatch(std::string(first_line(after)), redzone, &scratch)) {
    scratch += concat(' ', row_of_report(after, "kernel"), ' ', row_of_report(after, "allocated"));
  } else {
    return std::nullopt;
  }
  return scratch;
}

void describe_fence_report(const Occurrence& occurrence, LogFinding& finding) {
  static const RE2 access(R"(: (an? (?:read|write|atomic)\b[\w ,:-]*))", RE2::Latin1);
  const std::string headline(first_line(occurrence.from_phrase));
  const auto* const known = std::ranges::find_if(fence_headlines, [&](const FenceHeadline& each) {
    return RE2::PartialMatch(headline, RE2(each.pattern, RE2::Latin1));
  });
  if (known != fence_headlines.end()) {
    apply(known->advice, finding);
  }
  if (std::string seen; RE2::PartialMatch(headline, access, &seen)) {
    finding.cause = concat("The fence saw ", trimmed(seen), ". ", finding.cause);
  }

  const std::string_view after =
      std::string_view(occurrence.from_phrase).substr(occurrence.phrase_size);
  const auto [suspects, file, line] = finding.code != 0
                                          ? place_of_fault(after)
                                          : FencedPlace{row_of_report(after, "kernel"), "", ""};
  const bool is_name = suspects.find(' ') == std::string::npos;
  finding.source = {is_name ? suspects : "", file, parse_number(line)};
  if (finding.code != 0 && suspects.starts_with("one of ")) {
    finding.notes.push_back(
        concat("The kernel is ", suspects, ". `cufault fence --blocking` names it."));
  }
  for (const std::string_view event : {"launched", "allocated", "freed"}) {
    if (const std::string frame = row_of_report(after, event); !frame.empty()) {
      finding.notes.push_back(concat(event == "launched" ? "The kernel" : "The buffer", " was ",
                                     event, " by ", frame, '.'));
    }
  }
}

}  // namespace cufault::explain
