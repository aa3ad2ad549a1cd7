#include <re2/re2.h>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>

#include "advice.hpp"
#include "log_text.hpp"

namespace cufault::explain {
namespace {

constexpr std::string_view margin = "=========";

constexpr Advice invalid_access{
    .remedy =
        "Check the index at that line against the buffer's size, and that the buffer is device "
        "memory that is still allocated. Without a file and line, build with -lineinfo."};

constexpr Advice shared_access{
    .remedy =
        "Check the index at that line. The size of dynamic shared memory in a launch is in bytes.",
    .cases = "memory/shared_size_in_elements memory/shared_tile_without_halo"};

constexpr Advice race{
    "a race on shared memory",
    "One thread uses shared memory that another writes, with no barrier between them.",
    "Put __syncthreads() or __syncwarp() between the two accesses, or make them atomic.",
    "races/no_barrier_after_load races/no_barrier_before_reuse races/warp_assumed_in_lockstep"};

constexpr Advice freed_too_early{
    "stream-ordered memory is used outside its lifetime",
    "A stream used memory before its allocation or after its free, as that stream sees them.",
    "Order the allocation, each use and the free with events.",
    "memory/use_after_free_async streams/freed_while_another_stream_reads"};

constexpr auto headlines = std::to_array<SanitizerHeadline>({
    {"=== Invalid __global__", error_code::illegal_address, invalid_access},
    {"=== Invalid __local__", error_code::illegal_address, invalid_access},
    {"=== Invalid __shared__", error_code::illegal_address, shared_access},
    {"=== Out-of-range shared or local address", error_code::illegal_address, shared_access},
    {"=== Misaligned shared or local address", error_code::misaligned_address},
    {"=== Stack overflow",
     error_code::illegal_address,
     {"a kernel's stack overflowed", "A kernel recursed too deeply for its stack.",
      "Bound the recursion, or raise cudaLimitStackSize.", "memory/recursion_overflows_stack"}},
    {"=== Trace/breakpoint trap",
     error_code::launch_failure,
     {"a kernel trapped", "A kernel called __trap(), as a check that fails may.",
      "Read the check at that line."}},
    {"=== Uninitialized __global__ memory",
     0,
     {"a kernel reads memory that was never written",
      "cudaMalloc does not clear memory, and nothing had written this.",
      "Clear or fill the buffer before the kernel reads it.", "memory/accumulator_not_cleared"}},
    {"Race reported between", 0, race},
    {"=== Error: Potential", 0, race},
    {"=== Warning: Potential", 0, race},
    {"=== Illegal instruction", 715},
    {"=== Warp illegal instruction", 715},
    {"=== Host API memory access error",
     0,
     {"a copy accesses uninitialised or out-of-bounds memory",
      "A copy read device memory that was never written, or went out of bounds.",
      "Check its size, and that a kernel has written all that it copies."}},
    {"Barrier error detected.",
     0,
     {"threads disagree about a barrier",
      "Not all of the threads that a barrier or a warp's mask names reach it.",
      "Move the barrier out of code that only some threads run."}},
    {"=== Leaked",
     0,
     {"device memory is never freed", "An allocation was still there when its context ended.",
      "Free it, or give it to an owner that does.", "memory/leak_on_each_step"}},
    {"=== Malloc/Free",
     0,
     {"a kernel frees an invalid pointer",
      "The pointer was freed already, or did not come from malloc in a kernel.",
      "Free each such pointer once, on the device."}},
    {"=== Use-after-free", 0, freed_too_early},
    {"=== Use-before-alloc", 0, freed_too_early},
});

const SanitizerHeadline& headline_of(const Occurrence& occurrence) {
  return headlines.at(static_cast<std::size_t>(occurrence.value));
}

/// Consumes the report's next line, skipping other processes' output. Empty at the report's end.
std::string_view take_line(std::string_view& text) {
  const std::size_t start = text.find(margin);
  text.remove_prefix(start == std::string_view::npos ? text.size() : start + margin.size());
  const std::string_view line = first_line(text.substr(0, text.find(margin)));
  return line.starts_with("  ") ? trimmed(line) : "";  // The next headline is not indented.
}

/// The report's lines, joined.
std::string whole_report(const Occurrence& occurrence) {
  std::string_view text = occurrence.from_phrase;
  std::string report(first_line(text));
  text.remove_prefix(report.size());
  for (std::string_view line; !(line = take_line(text)).empty();) {
    report += concat(' ', line);
  }
  return report;
}

/// "one past the end of an allocation of 4000 bytes", if the report says where the access was.
std::string describe_address(const std::string& report, LogFinding& finding) {
  static const RE2 nearest(
      R"(is ([\d,]+) bytes (after|before) the nearest allocation at \w+ of size ([\d,]+) bytes)",
      RE2::Latin1);
  std::string distance;
  std::string side;
  std::string size;
  if (RE2::PartialMatch(report, RE2(R"(0x0{1,16}\b.{0,4}is out of bounds)", RE2::Latin1))) {
    apply({.cases = "memory/null_write"}, finding);
    return " through a null pointer";
  }
  if (!RE2::PartialMatch(report, nearest, &distance, &side, &size)) {
    return finding.code == error_code::misaligned_address ? " at a misaligned address"
                                                          : " out of bounds";
  }
  if (side == "after" && distance == "1") {
    apply({.remedy = "Guard the access with index < count. Look for <= in place of <, or for the "
                     "spare threads of a grid that was rounded up.",
           .cases = "memory/one_past_the_end memory/missing_bounds_guard"},
          finding);
    return concat(" one past the end of an allocation of ", size, " bytes");
  }
  return concat(' ', distance, " bytes ", side, " the nearest allocation, of ", size, " bytes");
}

}  // namespace

std::span<const SanitizerHeadline> sanitizer_headlines() { return headlines; }

std::string_view location_in_report(std::string_view after) {
  constexpr std::size_t max_report_length = 1024;
  after = after.substr(0, max_report_length);
  // A race report has its first location in the headline.
  const std::string_view headline = first_line(after.substr(0, after.find(margin)));
  constexpr std::string_view access = " access at ";
  if (const std::size_t start = headline.find(access); start != std::string_view::npos) {
    return trimmed(headline.substr(start + access.size()));
  }
  const std::string_view line = take_line(after);
  return line.starts_with("at ") ? line.substr(3) : "";
}

int code_of_report(const Occurrence& occurrence) {
  const int code = headline_of(occurrence).code;
  return code != 0 && whole_report(occurrence).find("is misaligned") != std::string_view::npos
             ? error_code::misaligned_address
             : code;
}

void describe_report(const Occurrence& occurrence, LogFinding& finding) {
  // Older versions put the offset first: "0x70 in fill.cu:12:fill(float*)".
  static const RE2 place(R"((.*?)(?:\+0x\w+)?(?: in (.+):(\d+))?)", RE2::Latin1);
  static const RE2 old_place(R"(0x\w+ in (?:(.+?):(\d+):)?(.*))", RE2::Latin1);
  static const RE2 access(R"(Invalid __(\w+)__ (read|write|atomic)\D*(\d+))", RE2::Latin1);
  const std::string where(location_in_report(occurrence.from_phrase));
  std::string line;
  auto& [kernel, file, line_number] = finding.source;
  if (RE2::FullMatch(where, old_place, &file, &line, &kernel) ||
      RE2::FullMatch(where, place, &kernel, &file, &line)) {
    line_number = parse_number(line);
  }
  if (finding.code != error_code::misaligned_address) {
    apply(headline_of(occurrence).advice, finding);
  }
  const std::string report = whole_report(occurrence);
  std::string space;
  std::string operation;
  std::string size;
  if (RE2::PartialMatch(report, access, &space, &operation, &size)) {
    finding.title = concat("an invalid ", operation, " of ", space, " memory");
    finding.cause = concat("A kernel's ", operation, " of ", size, " bytes went",
                           describe_address(report, finding), '.');
  }
}

}  // namespace cufault::explain
