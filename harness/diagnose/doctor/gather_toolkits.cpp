// Finds the installed compilers, and Python's CUDA runtimes.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/doctor_facts.hpp>
#include <cufault/system/host.hpp>

#include "files.hpp"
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
                                      .on_output = append_up_to(max_length, output)},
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
  // CUDACXX may have arguments after the compiler, and may name Clang.
  const std::string cudacxx = options.variable("CUDACXX");
  if (const fs::path path = is_program(cudacxx) ? cudacxx : cudacxx.substr(0, cudacxx.find(' '));
      path.is_absolute() && path.filename() == "nvcc") {
    add_nvcc(NvccSource::cudacxx, path, options, nvccs);
  }
  for (const NvccSource source : {NvccSource::cuda_home, NvccSource::cuda_path}) {
    const fs::path toolkit = options.variable(std::string(name_of(source)));
    // A toolkit folder without nvcc may hold just the runtime, which is not a fault.
    if (std::error_code unreadable; is_directory(toolkit, unreadable)) {
      add_if_there(source, toolkit / "bin");
    } else if (!toolkit.empty()) {
      add_nvcc(source, toolkit / "bin/nvcc", options, nvccs);
    }
  }
  for (const char* const parent : {"/usr/local", "/opt"}) {
    for (const fs::path& toolkit : entries_of(parent, "cuda.*")) {
      add_if_there(NvccSource::installed, toolkit / "bin");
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
  const auto add_wheels = [&](const fs::path& packages) {
    for (const fs::path& wheel : entries_of(packages, "nvidia.*")) {
      if (const int version = wheel_runtime_version(wheel.filename().string()); version != 0) {
        runtimes.push_back({RuntimeSource::python, version, packages});
      }
    }
  };
  for (const char* const libraries : {"lib", "local/lib"}) {
    for (const fs::path& folder :
         entries_of(python.parent_path().parent_path() / libraries, "python3.*")) {
      if (std::error_code unreadable; !is_symlink(folder, unreadable)) {
        std::ranges::for_each(entries_of(folder, "(site|dist)-packages"), add_wheels);
      }
    }
  }
  return runtimes;
}

}  // namespace cufault::doctor
