#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace cufault::explain {

/// What the ranks of a PyTorch job say of their progress when a collective times out.
class Ranks {
 public:
  /// Takes the watchdog's line, or one with the numbers of the last work enqueued and completed.
  void read_line(std::string_view line);

  /// Which rank to look at, in a sentence or two. Empty if no line named its rank.
  [[nodiscard]] std::string conclusion() const;

  /// How long the ranks waited. If no line says, this is the longest default.
  [[nodiscard]] std::int64_t seconds_waited() const;

 private:
  struct Collective {
    std::int64_t number;
    std::string operation;
    std::int64_t elements;
  };

  struct Progress {
    std::int64_t enqueued;
    std::int64_t completed;
  };

  [[nodiscard]] std::string ranks_that_did_not_enqueue() const;
  [[nodiscard]] std::string ranks_that_differ() const;
  [[nodiscard]] std::string silent_ranks() const;

  std::map<int, Collective> timed_out_;                       ///< By rank.
  std::map<std::pair<std::string, int>, Progress> progress_;  ///< By process group and rank.
  std::int64_t milliseconds_ = 0;
};

}  // namespace cufault::explain
