#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/explain.hpp>
#include <cufault/system/input_file.hpp>

#include "../unpack.hpp"
#include "log_text.hpp"

namespace cufault::explain {
namespace {

constexpr std::string_view elf_magic = "\177ELF";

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

/// Source code and documents are full of the messages of errors that have not happened, and a
/// checkpoint is a large archive.
bool may_be_log(const std::filesystem::path& name) {
  constexpr auto other_kinds = std::to_array<std::string_view>(
      {".c",   ".cc", ".ckpt", ".cpp", ".cu",  ".cuh", ".go",  ".h",  ".hpp", ".ipynb",
       ".jar", ".md", ".npz",  ".pt",  ".pth", ".py",  ".pyi", ".rs", ".rst", ".whl"});
  return std::ranges::count(other_kinds, name.extension().string()) == 0;
}

/// Binaries hold such messages too, and so does an earlier run's output. NULs are no sign of a
/// binary, since UTF-16 and rotated logs have them.
bool starts_like_log(InputFile& file) {
  constexpr std::size_t sample_size = 4096;
  const std::string_view start = file.peek(sample_size);
  const auto controls = std::ranges::count_if(start, [](char c) {
    return c > '\0' && c < ' ' && !contains("\a\b\t\n\v\f\r\x1b", {&c, 1});
  });
  return !start.starts_with(elf_magic) && controls * 50 <= std::ssize(start) &&
         !contains(start.substr(0, 64), R"("cufault-explain")");
}

void read_log(const UnpackedFile& file, bool is_piped, Explainer& explainer) {
  constexpr std::size_t max_query_length = 64;
  const std::string_view start = file.bytes->peek(max_query_length);
  if (start.starts_with(elf_magic)) {
    throw std::runtime_error(
        "it is a program or a core dump, not a log. For a GPU core dump, pipe in the output of: "
        "cuda-gdb -batch -ex 'target cudacore FILE' -ex bt");
  }
  // Standard input may hold just a number, as from `echo 700`.
  if (is_piped && start.size() < max_query_length && is_numbered(trimmed(start))) {
    explainer.look_up(start);
    return;
  }
  TextInput text(*file.bytes);
  explainer.read_log(file.name, [&] { return text.next(); });
}

/// Reads a log, or the logs in a folder or an archive.
void read_logs(const std::string& path, Explainer& explainer) {
  bool has_log = false;
  const auto read = [&](const UnpackedFile& file) {
    const bool is_named = !file.is_member && (path == "-" || file.name == path);
    if (is_named || (may_be_log(file.name) && starts_like_log(*file.bytes))) {
      read_log(file, path == "-", explainer);
      has_log = true;
    }
  };
  for_each_file(path, read, may_be_log);
  if (!has_log) {
    throw CommandError(exit_code::usage, concat(path, ": there is no log in it"));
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
      read_logs(word, explainer);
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
