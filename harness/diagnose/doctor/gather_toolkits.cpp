#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/system/host.hpp>

#include "gather.hpp"
#include "parsers.hpp"

namespace cufault::doctor {
namespace {

namespace fs = std::filesystem;

/// Empty unless it succeeds.
std::string output_of(const std::vector<std::string>& command, const Setting& setting) {
  constexpr std::size_t longest = std::size_t{1} << 16U;
  std::string output;
  const ProcessEnd end = run_process({.arguments = command,
                                      .environment = setting.environment,
                                      .timeout = setting.timeout,
                                      .on_output = keep_up_to(longest, output)},
                                     *setting.stop);
  return end.fate == ProcessFate::exited && end.code == 0 ? output : "";
}

class NvccList {
 public:
  explicit NvccList(const Setting& setting) : setting_(&setting) {}

  void add(NvccSource source, const fs::path& path) {
    Nvcc nvcc{.source = source, .path = path, .file = program_file(path)};
    if (const auto known = std::ranges::find(nvccs_, nvcc.file, &Nvcc::file);
        known != nvccs_.end()) {
      if (source == NvccSource::path || source == NvccSource::installed) {
        return;
      }
      nvcc.version = known->version;
      nvcc.capabilities = known->capabilities;
    } else if (!nvcc.file.empty()) {
      nvcc.version = nvcc_version_in(output_of({path, "--version"}, *setting_));
      if (nvcc.version != 0) {
        nvcc.capabilities = capabilities_in(output_of({path, "--list-gpu-code"}, *setting_));
      }
    }
    nvccs_.push_back(std::move(nvcc));
  }

  void add_if_there(NvccSource source, const fs::path& folder) {
    if (const fs::path path = find_program("nvcc", folder); !path.empty()) {
      add(source, path);
    }
  }

  [[nodiscard]] const std::vector<Nvcc>& all() const { return nvccs_; }

 private:
  const Setting* setting_;
  std::vector<Nvcc> nvccs_;
};

/// CUDACXX may have arguments after the compiler, and may name Clang.
std::optional<fs::path> nvcc_in_cudacxx(const Setting& setting) {
  const std::string value = setting.variable("CUDACXX");
  const fs::path path = is_program(value) ? value : value.substr(0, value.find(' '));
  return path.is_absolute() && path.filename() == "nvcc" ? std::optional(path) : std::nullopt;
}

/// The folders of packages under the prefix of a Python.
std::vector<fs::path> package_folders(const fs::path& prefix) {
  std::vector<fs::path> folders;
  for (const char* const libraries : {"lib", "local/lib"}) {
    for (const fs::path& python : entries_of(prefix / libraries)) {
      std::error_code unreadable;
      if (python.filename().string().starts_with("python3") && !is_symlink(python, unreadable)) {
        folders.insert(folders.end(), {python / "site-packages", python / "dist-packages"});
      }
    }
  }
  return folders;
}

}  // namespace

std::vector<Nvcc> gather_nvccs(const Setting& setting) {
  NvccList nvccs(setting);
  for (const std::string& folder : split(setting.variable("PATH"), ':')) {
    nvccs.add_if_there(NvccSource::path, folder);
  }
  if (const auto path = nvcc_in_cudacxx(setting)) {
    nvccs.add(NvccSource::cudacxx, *path);
  }
  for (const NvccSource source : {NvccSource::cuda_home, NvccSource::cuda_path}) {
    const fs::path toolkit = setting.variable(std::string(name_of(source)));
    // One that is there without an nvcc may hold just the runtime, and is no fault.
    if (std::error_code unreadable; is_directory(toolkit, unreadable)) {
      nvccs.add_if_there(source, toolkit / "bin");
    } else if (!toolkit.empty()) {
      nvccs.add(source, toolkit / "bin/nvcc");
    }
  }
  for (const char* const parent : {"/usr/local", "/opt"}) {
    for (const fs::path& toolkit : entries_of(parent)) {
      if (toolkit.filename().string().starts_with("cuda")) {
        nvccs.add_if_there(NvccSource::installed, toolkit / "bin");
      }
    }
  }
  return nvccs.all();
}

std::vector<Runtime> gather_python_runtimes(const Setting& setting) {
  const fs::path python = find_program("python3", setting.variable("PATH"));
  if (python.empty()) {
    return {};
  }
  std::vector<Runtime> runtimes;
  for (const fs::path& folder : package_folders(python.parent_path().parent_path())) {
    for (const fs::path& package : entries_of(folder)) {
      if (const int version = wheel_runtime_version(package.filename().string()); version != 0) {
        runtimes.push_back({RuntimeSource::python, version, folder});
      }
    }
  }
  return runtimes;
}

}  // namespace cufault::doctor
