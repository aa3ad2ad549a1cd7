#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <cufault/record/json_writing.hpp>
#include <cufault/system/output_file.hpp>
#include <cufault/trace/divergence.hpp>

// A trace as a "cufault-trace" record holds it. docs/reference/records.md has the format.

namespace cufault {

/// A trace, and what repeated runs have shown about it.
struct KeptTrace {
  Trace trace{};
  Noise noise{};
  int runs = 1;
  /// If its results do not repeat: the first operation that does not, and a line about it.
  std::optional<std::size_t> first_varying{};
  std::string variation{};
};

/// Every member of the record that is the trace's own, but for `operations`.
Json trace_json(const KeptTrace& kept);

/// The elements of `operations`, one a line.
void write_operations(const Trace& trace, const TextSink& write);

/// Adds the elements of `operations` to a trace.
class OperationReader {
 public:
  explicit OperationReader(Trace& trace) : trace_(&trace) {}

  /// Throws std::runtime_error.
  void add(std::string_view element);

 private:
  Trace* trace_;
  std::map<std::uint32_t, std::uint32_t> occurrences_;  ///< By site.
};

}  // namespace cufault
