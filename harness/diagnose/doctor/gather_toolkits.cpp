#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/system/host.hpp>

#include "gather.hpp"
#include "parsers.hpp"

namespace cufault::doctor {
namespace {

namespace fs = std::filesystem;

/// Empty if the command fails.
std::string output_of(const std::vector<std::string>& command, const ChildOptions& options) {
  constexpr std::size_t max_length = std::size_t{1} << 16U;
  std::string output;
  const ProcessEnd end = run_process({.arguments = command,
                                      .environment = options.environment,
                                      .timeout = options.timeout,
                                      .on_output = keep_up_to(max_length, output)},
                                     *options.stop);
  return end.status == ProcessStatus::exited && end.code == 0 ? output : "";
}

void add_nvcc(NvccSource source, const fs::path& path, const ChildOptions& options,
              std::vector<Nvcc>& nvccs) {
  Nvcc nvcc{.source = source, .path = path, .file = program_file(path)};
  if (const auto known = std::ranges::find(nvccs, nvcc.file, &Nvcc::file); known != nvccs.end()) {
    if (source == NvccSource::path || source == NvccSource::installed) {
      return;
    }
    nvcc.version = known->version;
    nvcc.capabilities = known->capabilities;
  } else if (!nvcc.file.empty()) {
    nvcc.version = nvcc_version_in(output_of({path, "--version"}, options));
    if (nvcc.version != 0) {
      nvcc.capabilities = capabilities_in(output_of({path, "--list-gpu-code"}, options));
    }
  }
  nvccs.push_back(std::move(nvcc));
}

/// CUDACXX may have arguments after the compiler, and may name Clang.
std::optional<fs::path> nvcc_in_cudacxx(const ChildOptions& options) {
  const std::string value = options.variable("CUDACXX");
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

std::vector<Nvcc> gather_nvccs(const ChildOptions& options) {
  std::vector<Nvcc> nvccs;
  const auto add_if_there = [&](NvccSource source, const fs::path& folder) {
    if (const fs::path path = find_program("nvcc", folder); !path.empty()) {
      add_nvcc(source, path, options, nvccs);
    }
  };
  for (const std::string& folder : split(options.variable("PATH"), ':')) {
    add_if_there(NvccSource::path, folder);
  }
  if (const auto path = nvcc_in_cudacxx(options)) {
    add_nvcc(NvccSource::cudacxx, *path, options, nvccs);
  }
  for (const NvccSource source : {NvccSource::cuda_home, NvccSource::cuda_path}) {
    const fs::path toolkit = options.variable(std::string(name_of(source)));
    // A toolkit folder without nvcc may hold just the runtime, which is no fault.
    if (std::error_code unreadable; is_directory(toolkit, unreadable)) {
      add_if_there(source, toolkit / "bin");
    } else if (!toolkit.empty()) {
      add_nvcc(source, toolkit / "bin/nvcc", options, nvccs);
    }
  }
  for (const char* const parent : {"/usr/local", "/opt"}) {
    for (const fs::path& toolkit : entries_of(parent)) {
      if (toolkit.filename().string().starts_with("cuda")) {
        add_if_there(NvccSource::installed, toolkit / "bin");
      }
    }
  }
  return nvccs;
}

std::vector<Runtime> gather_python_runtimes(const ChildOptions& options) {
  const fs::path python = find_program("python3", options.variable("PATH"));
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
