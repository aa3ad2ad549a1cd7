#include <fcntl.h>

#include <cufault/base/text.hpp>
#include <cufault/launcher/shim_folder.hpp>
#include <cufault/model/environment.hpp>
#include <cufault/sweep/file_overlay.hpp>
#include <cufault/sweep/overlay_format.hpp>
#include <cufault/system/descriptor.hpp>

#include "overlay_commit.hpp"
#include "upper_layer.hpp"

namespace cufault {

namespace fs = std::filesystem;

FileOverlay::FileOverlay(const fs::path& run_folder) : folder_(canonical(run_folder)) {
  create_symlink(installed_library("overlay.so"), folder_ + overlay::library_link);
  for (const char* const part :
       {overlay::upper_folder, overlay::whiteout_folder, overlay::changed_folder,
        overlay::linked_folder, overlay::versions_folder, overlay::objects_folder}) {
    fs::create_directory(folder_ + part);
  }
  started_ = std::chrono::system_clock::now();
}

Variables FileOverlay::preloaded_in(Variables environment) const {
  environment["LD_PRELOAD"] =
      colon_list(folder_ + overlay::library_link, environment["LD_PRELOAD"]);
  environment["ASAN_OPTIONS"] = colon_list("verify_asan_link_order=0", environment["ASAN_OPTIONS"]);
  return environment;
}

std::optional<std::string> FileOverlay::denied_call() const {
  std::error_code absent;
  const std::string reason = fs::read_symlink(folder_ + overlay::denial_link, absent);
  return absent ? std::nullopt : std::optional(reason);
}

std::map<fs::path, fs::path> FileOverlay::written_files() const {
  const UpperLayer layer(folder_);
  std::map<fs::path, fs::path> files;
  for (const auto& [real, copy] : layer.entries) {
    if (is_regular_file(symlink_status(copy)) && layer.is_written(real)) {
      files.emplace(real, copy);
    }
  }
  return files;
}

std::vector<std::string> FileOverlay::commit() const { return commit_overlay(folder_, started_); }

std::optional<std::string> why_overlay_fails(const fs::path& program) {
  const Descriptor file(open(program.c_str(), O_RDONLY | O_CLOEXEC));
  const std::string_view reason = overlay::why_preload_fails(program.native(), file.get());
  return reason.empty() ? std::nullopt : std::optional(concat(program.string(), ' ', reason));
}

}  // namespace cufault
