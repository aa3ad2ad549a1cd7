#include <re2/re2.h>

#include <algorithm>
#include <deque>

#include <cufault/base/text.hpp>
#include <cufault/sweep/expected_results.hpp>
#include <cufault/system/host.hpp>

namespace cufault {
namespace {

/// A log is judged like standard output: a program that recovers may say so there.
bool is_log(const std::string& path) {
  static const RE2 pattern(R"([/._-]log(\.txt|\.\d+)?$)");
  return RE2::PartialMatch('/' + path, pattern);
}

/// "run-#/#.pt" for "run-20260131/epoch3.pt". Times, process ids and most run ids have a digit.
std::string name_pattern(std::string name) {
  static const RE2 word_with_digit(R"([[:alnum:]]*\d[[:alnum:]]*)", RE2::Latin1);
  RE2::GlobalReplace(&name, word_with_digit, "#");
  return name;
}

}  // namespace

bool is_cache(const std::string& path) {
  namespace fs = std::filesystem;
  static const RE2 pattern(
      R"(\.pyc$|/(\.cache|\.nv|\.triton|\.cupy|torch/kernels|torchinductor_[^/]*)/)");
  static const std::vector<std::string> moved_caches = [] {
    std::vector<std::string> folders;
    for (const char* const name : {"CUDA_CACHE_PATH", "CUPY_CACHE_DIR", "TRITON_CACHE_DIR",
                                   "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR"}) {
      std::error_code unreadable;
      const std::string folder =
          weakly_canonical(fs::current_path() / own_environment()[name], unreadable) / "";
      // A folder that holds the working directory holds results too.
      if (!(fs::current_path() / "").string().starts_with(folder)) {
        folders.push_back(folder);
      }
    }
    return folders;
  }();
  return RE2::PartialMatch('/' + path, pattern) ||
         std::ranges::any_of(moved_caches, [&](const std::string& folder) {
           return fs::absolute(path).string().starts_with(folder);
         });
}

ExpectedResults::ExpectedResults(const RunResults& first)
    : output_(first.output), all_copies_(first.all_copies), copies_(first.copies) {
  for (const auto& [name, path] : first.files) {
    if (!is_cache(name)) {
      files_.emplace(name, path);
    }
  }
}

void ExpectedResults::learn(const RunResults& clean) {
  output_.learn(clean.output);
  for (const auto& [name, content] : files_) {
    if (!clean.files.contains(name)) {
      varying_patterns_.insert(name_pattern(name));
    }
  }
  const auto written = pair_files(clean);
  for (auto file = files_.begin(); file != files_.end();) {
    if (const auto again = written.find(file->first); again != written.end()) {
      (file++)->second.learn(again->second);
    } else {
      unpaired_names_.push_back(file->first);
      file = files_.erase(file);
    }
  }
  if (all_copies_ != clean.all_copies) {
    all_copies_.reset();
  }
  std::erase_if(copies_, [&](const auto& site) {
    const auto again = clean.copies.find(site.first);
    const bool varies = again == clean.copies.end() || again->second != site.second;
    varying_bytes_ += varies ? site.second.count : 0;
    if (varies) {
      varying_sites_.emplace(site.first, site.second.count);
    }
    return varies;
  });
  std::erase_if(varying_sites_,
                [&](const auto& site) { return !clean.copies.contains(site.first); });
  for (auto& [site, min_bytes] : varying_sites_) {
    min_bytes = clean.copies.at(site).count == min_bytes ? min_bytes : 0;
  }
}

RunResults::Files ExpectedResults::pair_files(const RunResults& run) const {
  RunResults::Files paired;
  std::map<std::string, std::deque<std::filesystem::path>> renamed;  // By pattern.
  for (const auto& [name, path] : run.files) {
    if (files_.contains(name)) {
      paired.emplace(name, path);
    } else if (const std::string pattern = name_pattern(name);
               varying_patterns_.contains(pattern)) {
      renamed[pattern].push_back(path);
    }
  }
  for (const auto& [name, content] : files_) {
    if (auto& paths = renamed[name_pattern(name)]; !paths.empty() && !paired.contains(name)) {
      paired.emplace(name, paths.front());
      paths.pop_front();
    }
  }
  return paired;
}

bool ExpectedResults::skips_varying_copy(const RunResults& run) const {
  return std::ranges::any_of(varying_sites_, [&](const auto& site) {
    const auto copied = run.copies.find(site.first);
    return copied == run.copies.end() || copied->second.count < site.second;
  });
}

CopyMatch ExpectedResults::compare_copies(const RunResults& run) const {
  // A program that splits its batch may copy the same bytes from other call sites.
  if (has_stable_copies() && all_copies_ == run.all_copies) {
    return CopyMatch::same;
  }
  bool is_complete = !skips_varying_copy(run);
  for (const auto& [site, expected] : copies_) {
    const auto copied = run.copies.find(site);
    if (copied == run.copies.end() || copied->second.count != expected.count) {
      is_complete = false;
    } else if (copied->second != expected) {
      return CopyMatch::different;
    }
  }
  if (!is_complete) {
    return CopyMatch::incomplete;
  }
  return has_stable_copies() ? CopyMatch::same : CopyMatch::unknown;
}

std::optional<std::string> ExpectedResults::find_difference(const RunResults& run,
                                                            bool results_are_known) const {
  // With the same result files, "using the CPU" may replace "using the GPU". A number may not
  // change, since the files might hold only settings.
  const Match for_messages = has_result_file() ? Match::number_lines : Match::every_line;
  const auto written = pair_files(run);
  for (const auto& [name, content] : files_) {
    const auto file = written.find(name);
    if (is_log(name) && results_are_known) {
      continue;
    }
    if (file == written.end()) {
      return "did not write " + name;
    }
    if (const auto place =
            content.find_difference(file->second, is_log(name) ? for_messages : Match::exactly)) {
      return concat("wrote a different ", name, " (", *place, ')');
    }
  }
  const auto place =
      results_are_known ? std::nullopt : output_.find_difference(run.output, for_messages);
  return place ? std::optional(concat("printed different output (", *place, ')')) : std::nullopt;
}

bool ExpectedResults::has_stable_copies() const {
  std::uint64_t stable_bytes = 0;
  for (const auto& [site, bytes] : copies_) {
    stable_bytes += bytes.count;
  }
  return stable_bytes > varying_bytes_;
}

bool ExpectedResults::has_stable_output() const {
  return output_.can_judge() ||
         std::ranges::any_of(files_, [](const auto& file) { return file.second.can_judge(); });
}

bool ExpectedResults::has_stable_data() const {
  return output_.has_stable_number() || has_result_file() ||
         std::ranges::any_of(files_,
                             [](const auto& file) { return file.second.has_stable_number(); });
}

bool ExpectedResults::has_uncompared_file() const {
  return !std::ranges::all_of(unpaired_names_, is_log) ||
         std::ranges::any_of(files_, [](const auto& file) {
           return !is_log(file.first) && file.second.varies() && !file.second.can_judge();
         });
}

bool ExpectedResults::has_result_file() const {
  return std::ranges::any_of(
      files_, [](const auto& file) { return !is_log(file.first) && file.second.can_judge(); });
}

std::vector<std::string> ExpectedResults::varying_parts() const {
  std::vector<std::string> parts;
  if (output_.varies()) {
    parts.emplace_back("standard output");
  }
  if (has_varying_copies()) {
    parts.push_back(count_of(varying_bytes_, "byte") + " copied to the host");
  }
  for (const auto& [name, content] : files_) {
    if (content.varies()) {
      parts.push_back(name);
    }
  }
  parts.insert(parts.end(), unpaired_names_.begin(), unpaired_names_.end());
  return parts;
}

}  // namespace cufault
