#pragma once

#include <mutex>
#include <ostream>
#include <string>
#include <vector>

#include <cufault/run/run_record.hpp>

namespace cufault {

struct ConsoleStyle {
  bool colour = false;
  /// The terminal's width, for a progress line that is redrawn in place. 0 for a log.
  std::size_t live_columns = 0;
};

/// The style for a terminal of that width (0 if it is none), given NO_COLOR and TERM.
ConsoleStyle console_style(std::size_t terminal_columns, const Variables& variables);

/// Reports a run to a person, as it happens.
class Console {
 public:
  Console(std::ostream& out, ConsoleStyle style) : out_(&out), style_(style) {}

  /// Call once the GPU has been examined and the cases chosen.
  void run_started(const RunRecord& record);
  void run_finished(const RunRecord& record);

  /// Any thread may call these two.
  void case_started(const CaseInfo& info, Detector detector);
  void case_finished(const Result& result);

 private:
  void print_skips(const std::vector<Result>& results);
  void erase_progress();
  void draw_progress();
  [[nodiscard]] std::string title(const Result& result) const;
  [[nodiscard]] std::string label(Verdict verdict) const;

  std::mutex mutex_;
  std::ostream* out_;
  ConsoleStyle style_;
  bool strict_ = false;
  bool several_suites_ = false;
  bool has_gpu_ = false;
  std::size_t planned_ = 0;
  std::size_t finished_ = 0;
  std::size_t failed_ = 0;
  std::vector<std::string> running_;
  std::size_t progress_width_ = 0;
};

}  // namespace cufault
