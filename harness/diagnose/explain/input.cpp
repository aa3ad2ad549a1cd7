#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/explain.hpp>
#include <cufault/system/input_file.hpp>

#include "log_text.hpp"

namespace cufault::explain {
namespace {

bool is_log(const std::string& word) {
  std::error_code error;
  const auto type = std::filesystem::symlink_status(word, error).type();
  // A file that is not accessible gets its own message when it is opened.
  return word == "-" ||
         (type != std::filesystem::file_type::not_found && error != std::errc::filename_too_long);
}

bool matches(std::string_view text, const char* pattern) {
  return RE2::FullMatch(std::string(text), RE2(pattern, RE2::Latin1));
}

/// So that a missing logs/cudaErrorAssert.txt is not taken for the error.
bool may_be_query(std::string_view word) { return matches(word, R"((?s)[\w:=-]+|.*\s.*)"); }

bool is_numbered(std::string_view query) { return matches(query, R"((?i)(s?xid[ :=]*)?\d+)"); }

void read_log(const std::string& path, Explainer& explainer) {
  constexpr std::size_t max_query_length = 64;
  const std::string name = path == "-" ? "standard input" : path;
  try {
    InputFile file(path);
    if (const auto compression = compression_of(file)) {
      throw std::runtime_error(
          concat("it is compressed with ", *compression, "; unpack it into a pipe"));
    }
    // Standard input may hold just a number, as from `echo 700`.
    const std::string_view start = path == "-" ? file.peek(max_query_length) : "";
    if (start.size() < max_query_length && is_numbered(trimmed(start))) {
      explainer.look_up(start);
      return;
    }
    TextInput text(file);
    explainer.read_log(name, [&] { return text.next(); });
  } catch (const std::runtime_error& error) {
    throw CommandError(exit_code::usage, concat(name, ": ", error.what()));
  }
}

/// Joins "xid" with its number, and joins the words of an error message that was not quoted.
std::vector<std::string> regrouped(const std::vector<std::string>& words) {
  std::vector<std::string> groups;
  for (const std::string& word : words) {
    if (!groups.empty() && matches(groups.back(), "(?i)s?xid") && !is_log(groups.back())) {
      groups.back() += ' ' + word;
    } else {
      groups.push_back(word);
    }
  }
  const auto is_known = [](const std::string& word) {
    return is_numbered(word) || Explainer().look_up(word);
  };
  const std::string sentence = join(words, " ");
  const bool is_one_message = std::ranges::none_of(groups, is_log) &&
                              std::ranges::all_of(groups, may_be_query) &&
                              !std::ranges::all_of(groups, is_known) && is_known(sentence);
  return is_one_message ? std::vector{sentence} : groups;
}

}  // namespace

Explanation explain_arguments(const std::vector<std::string>& words) {
  Explainer explainer;
  for (const std::string& word : words.empty() ? std::vector<std::string>{"-"} : regrouped(words)) {
    if (is_log(word)) {
      read_log(word, explainer);
    } else if (!(may_be_query(word) && explainer.look_up(word)) && !is_numbered(word)) {
      throw CommandError(
          exit_code::usage,
          concat(word, may_be_query(word) ? ": there is no such file, and no such error"
                                          : ": there is no such file"));
    }
  }
  return explainer.explanation();
}

}  // namespace cufault::explain
