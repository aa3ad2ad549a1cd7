#include "collectives.hpp"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <vector>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

#include "line_prefix.hpp"
#include "log_text.hpp"

namespace cufault::explain {
namespace {

constexpr std::size_t max_ranks = 1U << 15U;

/// What follows the first of these labels that the line has.
std::string_view text_after(std::string_view line, std::initializer_list<std::string_view> labels) {
  for (const std::string_view label : labels) {
    if (const std::size_t at = line.find(label); at != std::string_view::npos) {
      return line.substr(at + label.size());
    }
  }
  return "";
}

std::optional<std::int64_t> field(std::string_view line,
                                  std::initializer_list<std::string_view> labels) {
  constexpr std::size_t max_digits = 15;
  const std::string_view text = text_after(line, labels).substr(0, max_digits);
  return parse_number<std::int64_t>(leading(text, [](char c) { return is_digit(c) || c == '-'; }));
}

std::string word_after(std::string_view line, std::initializer_list<std::string_view> labels) {
  constexpr std::size_t max_length = 40;
  return std::string(leading(text_after(line, labels).substr(0, max_length), is_word_character));
}

std::string collective_text(std::int64_t number) {
  return number == 0 ? "a collective" : concat("collective ", number);
}

/// "rank 3" or "ranks 0-2, 5", from ascending ranks.
std::string ranks_text(const std::vector<int>& ranks) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) {
      ++last;
    }
    runs.push_back(first == last ? concat(ranks[first]) : concat(ranks[first], '-', ranks[last]));
  }
  return concat(ranks.size() == 1 ? "rank " : "ranks ", first_few(runs, 8));
}

}  // namespace

void Ranks::read_line(std::string_view line) {
  milliseconds_ = std::max(milliseconds_, field(line, {" ran for "}).value_or(0));
  // The launcher's prefix has the global rank, and the message the rank within its group.
  const std::int64_t number = field(line, {"[rank", "[Rank ", " Rank "}).value_or(-1);
  if (number < 0 || std::cmp_greater_equal(number, max_ranks)) {
    return;
  }
  const auto rank = static_cast<int>(number);
  if (contains(line, "WorkNCCL(")) {  // PyTorch 1 does not number its collectives.
    timed_out_.emplace(
        rank, Collective{field(line, {"SeqNum="}).value_or(0), word_after(line, {"OpType="}),
                         field(line, {"NumelIn="}).value_or(0)});
  }
  const auto enqueued = field(line, {"enqueued NCCL work: ", "enqueued work: "});
  const auto completed = field(line, {"completed NCCL work: ", "completed work: "});
  if (enqueued && completed && progress_.size() < max_ranks) {
    progress_.emplace(std::pair(word_after(line, {"PG GUID ", "[PG "}), rank),
                      Progress{*enqueued, *completed});
  }
}

std::string Ranks::conclusion() const {
  std::string text = ranks_that_did_not_enqueue();
  if (text.empty() && !timed_out_.empty()) {
    text = ranks_that_differ();
    text += text.empty() ? silent_ranks() : "";
  }
  return text;
}

std::int64_t Ranks::seconds_waited() const {
  return milliseconds_ > 0 ? milliseconds_ / 1000 : 30 * minute;
}

std::string Ranks::ranks_that_did_not_enqueue() const {
  // Work is numbered within a process group, from 1. PyTorch prints -1 for none.
  std::map<std::string, std::int64_t> first_unfinished;
  for (const auto& [key, progress] : progress_) {
    if (progress.enqueued > progress.completed) {
      std::int64_t& number = first_unfinished[key.first];
      number = std::max({number, progress.completed + 1, std::int64_t{1}});
    }
  }
  for (const auto& [group, number] : first_unfinished) {
    std::vector<int> behind;
    for (auto each = progress_.lower_bound({group, 0});
         each != progress_.end() && each->first.first == group; ++each) {
      if (each->second.enqueued < number) {
        behind.push_back(each->first.second);
      }
    }
    if (!behind.empty()) {
      return concat("Behind: ", ranks_text(behind), ", which never started collective ", number,
                    '.');
    }
  }
  return "";
}

std::string Ranks::ranks_that_differ() const {
  const Collective& earliest = std::ranges::min_element(timed_out_, {}, [](const auto& each) {
                                 return each.second.number;
                               })->second;
  std::vector<int> alike;
  const std::pair<const int, Collective>* other = nullptr;
  for (const auto& each : timed_out_) {
    const auto& [number, operation, elements] = each.second;
    // Only these may have sizes that differ between ranks.
    const bool may_differ = contains(operation, "ALLTOALL") || operation == "COALESCED" ||
                            operation == "SEND" || operation == "RECV";
    if (number == earliest.number &&
        (may_differ || (operation == earliest.operation && elements == earliest.elements))) {
      alike.push_back(each.first);
    } else if (other == nullptr) {
      other = &each;
    }
  }
  if (other == nullptr) {
    return "";
  }
  const auto& [rank, collective] = *other;
  if (collective.number > earliest.number) {
    return concat("Behind, unless in another process group: ", ranks_text(alike),
                  ", still in collective ", earliest.number, " while rank ", rank, " waited in ",
                  collective.number, '.');
  }
  return concat("The ranks disagree on ", collective_text(earliest.number), ": it is ",
                earliest.operation, " of ", earliest.elements, " elements on ", ranks_text(alike),
                ", but ", collective.operation, " of ", collective.elements, " on rank ", rank,
                '.');
}

std::string Ranks::silent_ranks() const {
  const auto& [highest, collective] = *timed_out_.rbegin();
  std::vector<int> waiting;
  std::vector<int> silent;
  for (int rank = 0; rank <= highest; ++rank) {
    (timed_out_.contains(rank) ? waiting : silent).push_back(rank);
  }
  const std::string waited =
      concat(ranks_text(waiting), " waited in ", collective_text(collective.number), " (",
             collective.operation, ")");
  return silent.empty() ? concat("Here ", waited,
                                 ", so look at any higher rank. If there is none, "
                                 "suspect the network or a kernel that hangs.")
                        : concat("Silent: ", ranks_text(silent),
                                 ", with no timeout in these logs, while ", waited, '.');
}

}  // namespace cufault::explain
