#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/errors/xid_table.hpp>

// From the text of logs to what went wrong, the first cause first.

namespace cufault::explain {

/// The log line that first reports an error.
struct Quote {
  std::string log{};
  std::uint64_t line = 0;
  std::string text{};

  bool operator==(const Quote&) const = default;
};

/// The device code that a log names. Any part may be missing.
struct SourceLocation {
  std::string kernel{};
  std::string file{};
  std::optional<int> line{};

  bool operator==(const SourceLocation&) const = default;
};

/// Whether the host's stack trace shows the call that went wrong.
enum class Trace { unknown, right, late };

constexpr auto names_of(Trace /*tag*/) {
  return std::to_array<std::string_view>({"unknown", "right", "late"});
}

struct LogFinding {
  int code = 0;  ///< 0 if the CUDA error is not certain.
  std::optional<int> xid{};
  std::optional<int> sxid{};    ///< An NVSwitch's error.
  std::string status{};         ///< A library's, as "CUBLAS_STATUS_NOT_INITIALIZED".
  bool may_hide_fault = false;  ///< Whether a kernel's fault can appear as that status alone.
  std::uint64_t count = 1;
  std::string title{};
  std::string cause{};
  std::string remedy{};
  std::vector<std::string> cases{};
  std::vector<std::string> notes{};
  std::optional<bool> must_restart{};
  Trace trace = Trace::unknown;
  std::optional<Blame> blame{};
  std::vector<std::string> gpus{};  ///< The PCI addresses of an Xid.
  std::vector<std::string> hosts{};
  bool is_earlier = false;  ///< Whether it was over before a later incident in the logs began.
  SourceLocation source{};
  std::optional<Quote> first{};               ///< None if the error was looked up.
  std::optional<std::size_t> follows_from{};  ///< For a follow-on error, the index of its cause.

  bool operator==(const LogFinding&) const = default;
};

struct Explanation {
  std::vector<LogFinding> findings{};  ///< Each cause precedes its follow-on errors.
  std::uint64_t left_out = 0;          ///< Reports beyond the limit on distinct errors.

  bool operator==(const Explanation&) const = default;
};

/// Gathers logs, and tells their incidents apart by time and host. Its memory does not grow with
/// their size.
class Explainer {
 public:
  Explainer();

  /// `next_piece` gives UTF-8 text, cut anywhere, and then an empty piece.
  void read_log(const std::string& name, const std::function<std::string_view()>& next_piece);

  /// Takes a code's number, name or message, a library's status, or "xid 79". False if unknown.
  bool look_up(std::string_view query);

  [[nodiscard]] Explanation explanation() const;

 private:
  std::shared_ptr<struct Evidence> evidence_;
};

std::string explanation_text(const Explanation& explanation);
std::string explanation_json(const Explanation& explanation);

/// Each word is a log, a folder or an archive of logs, "-" for standard input, or else something to
/// look up. No words mean standard input. Throws a CommandError for a log that cannot be read.
Explanation explain_arguments(const std::vector<std::string>& words);

}  // namespace cufault::explain
