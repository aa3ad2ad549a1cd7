#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/doctor_facts.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/input_file.hpp>

#include "../probe/client.hpp"
#include "parsers.hpp"

namespace cufault::doctor {
namespace {

namespace fs = std::filesystem;

/// What every child process is started with.
struct ChildOptions {
  Variables environment;
  Seconds timeout;
  const StopFlag* stop;

  [[nodiscard]] probe::Reply ask_probe(const std::string& question) const {
    return probe::ask(question, environment, timeout, *stop);
  }

  /// Empty if the variable is not set.
  [[nodiscard]] std::string variable(const std::string& name) const {
    const auto found = environment.find(name);
    return found == environment.end() ? "" : found->second;
  }
};

/// A folder's entries whose names match the pattern, sorted. Empty if the folder cannot be read.
std::vector<fs::path> entries_of(const fs::path& folder, const char* pattern) {
  const RE2 name(concat("(?s)", pattern), RE2::Latin1);
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator each(folder, error); !error && each != fs::directory_iterator();
       each.increment(error)) {
    if (RE2::FullMatch(each->path().filename().string(), name)) {
      entries.push_back(each->path());
    }
  }
  std::ranges::sort(entries);
  return entries;
}

/// A program's path with links resolved. Empty if the path is not a program.
std::string program_file(const fs::path& path) {
  std::error_code unreadable;
  return is_program(path) ? fs::canonical(path, unreadable).string() : "";
}

constexpr const char* search_variable = "LD_LIBRARY_PATH";
constexpr const char* preload_variable = "LD_PRELOAD";
constexpr const char* library = "libcuda.so.1";

/// The entries of LD_LIBRARY_PATH or LD_PRELOAD. An empty entry means the current folder.
std::vector<std::string> entries_in(const ChildOptions& options, const std::string& variable) {
  std::string list = options.variable(variable);
  std::ranges::replace(list, variable == preload_variable ? ' ' : ';', ':');
  return list.empty() ? std::vector<std::string>{} : split(list + ':', ':');
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  return fs::equivalent(one, other, absent);
}

/// Takes the entries that lead to `bad` out of a list, and returns whether there were any.
bool remove_entries(const std::string& bad, const std::string& variable, ChildOptions& options,
                    FallbackDriver& fallback) {
  const std::size_t before = fallback.removed_entries.size();
  std::vector<std::string> kept;
  for (const std::string& entry : entries_in(options, variable)) {
    const fs::path file =
        variable == preload_variable ? fs::path(entry) : fs::path(entry) / library;
    (is_same_file(file, bad) ? fallback.removed_entries : kept).push_back(entry);
  }
  if (fallback.removed_entries.size() == before) {
    return false;
  }
  options.environment[variable] = fallback.changed[variable] = join(kept, ":");
  return true;
}

bool may_be_bad_library(const DriverView& driver) {
  return driver.state == DriverState::stub || driver.state == DriverState::unloadable ||
         driver.state == DriverState::failed;
}

/// Retries without each bad library in turn, so that the remedy has been seen to work.
std::optional<FallbackDriver> find_fallback(const DriverView& driver, ChildOptions options) {
  FallbackDriver fallback{.driver = driver};
  while (may_be_bad_library(fallback.driver)) {
    const std::string bad = fallback.driver.found_as;
    if (!remove_entries(bad, preload_variable, options, fallback) &&
        !remove_entries(bad, search_variable, options, fallback)) {
      break;
    }
    fallback.driver = options.ask_probe("driver").driver;
  }
  return fallback.removed_entries.empty() ? std::nullopt : std::optional(fallback);
}

/// Some programs open the library by the name that is meant for the linker.
std::string find_bare_stub(const std::vector<std::string>& folders) {
  for (std::error_code unreadable; const std::string& folder : folders) {
    if (const fs::path file = fs::path(folder) / "libcuda.so"; fs::exists(file, unreadable)) {
      return file.parent_path().filename() == "stubs" ? file.string() : "";
    }
  }
  return "";
}

LoaderFacts gather_loader(const DriverView& driver, const ChildOptions& options) {
  const std::vector<std::string> folders = entries_in(options, search_variable);
  LoaderFacts loader{.fallback = find_fallback(driver, options),
                     .bare_stub = find_bare_stub(folders)};
  for (std::error_code unreadable; const std::string& folder : folders) {
    const std::string file = fs::path(folder) / library;
    if (fs::exists(file, unreadable) && !is_same_file(file, driver.found_as) &&
        std::ranges::count(loader.shadowed, file) == 0) {
      loader.shadowed.push_back(file);
    }
  }
  return loader;
}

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

constexpr std::size_t max_mebibytes = 16;

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

int configured_version(const fs::path& folder, const std::string& cache) {
  const fs::path script =
      folder / "CMakeFiles" / cmake_version_in(cache) / "CMakeCUDACompiler.cmake";
  return is_file(script) ? configured_version_in(read_text(script, max_mebibytes)) : 0;
}

/// A cache may come with a stranger's repository, so nothing that it names is run.
CmakeCache gather_cache(const fs::path& folder) {
  CmakeCache cache{.folder = folder};
  try {
    const std::string text = read_text(folder / cmake_cache_name, max_mebibytes);
    cache.compilers = cached_nvccs_in(text);
    for (CachedNvcc& compiler : cache.compilers) {
      compiler.file = program_file(compiler.path);
      if (compiler.entry == "CMAKE_CUDA_COMPILER") {
        compiler.configured_version = configured_version(folder, text);
      }
    }
  } catch (const std::runtime_error& error) {
    cache.unreadable = error.what();
  }
  return cache;
}

bool is_mps_daemon(const fs::path& process) {
  std::string name;
  std::getline(std::ifstream(process / "comm"), name);
  return name == "nvidia-cuda-mps";  // Linux keeps 15 characters of nvidia-cuda-mps-control.
}

MpsFacts gather_mps(const Variables& environment) {
  const fs::path pipe = mps_control_pipe(environment);
  std::error_code unreadable;
  return {.pipe = pipe,
          .pipe_is_named = environment.contains(mps_variable),
          .pipe_exists = fs::exists(pipe, unreadable),
          .daemon_seen = std::ranges::any_of(entries_of("/proc", "[0-9]+"), is_mps_daemon)};
}

std::optional<XidHistory> gather_xids() {
  const auto lines = KernelLog(KernelLog::device, KernelLog::From::oldest).new_lines();
  // Like the kernel log's clock, steady_clock starts at boot and pauses during suspend.
  const Seconds uptime = std::chrono::steady_clock::now().time_since_epoch();
  return lines ? xid_history_in(*lines, uptime) : std::nullopt;
}

}  // namespace

std::vector<fs::path> find_build_folders(const fs::path& top) {
  constexpr const char* build_name = "(?is)out|.*build.*";
  constexpr int max_depth = 3;
  std::vector<fs::path> found;
  std::vector<fs::path> level{top};
  for (int depth = 0; depth <= max_depth; ++depth) {
    std::vector<fs::path> below;
    for (const fs::path& folder : level) {
      const bool is_build = is_file(folder / cmake_cache_name);
      if (is_build) {
        found.push_back(folder.lexically_normal());
      }
      if (depth == 0) {
        std::ranges::copy(entries_of(folder, build_name), std::back_inserter(below));
      } else if (depth < max_depth && !is_build &&
                 RE2::FullMatch(folder.filename().string(), RE2(build_name, RE2::Latin1))) {
        std::ranges::copy(entries_of(folder, ".*"), std::back_inserter(below));
      }
    }
    level = std::move(below);
  }
  return found;
}

Facts gather(const Variables& environment, const std::vector<fs::path>& build_folders,
             Seconds timeout, const StopFlag& stop) {
  const ChildOptions options{environment, timeout, &stop};
  Facts facts{.host = host_name(), .driver = options.ask_probe("driver").driver};
  facts.kernel_module = loaded_kernel_module();  // Only now: the driver's library may load it.
  facts.loader = gather_loader(facts.driver, options);
  facts.nvml = options.ask_probe("cards").nvml;
  if (environment.contains("CUDA_VISIBLE_DEVICES")) {
    facts.visible_devices = environment.at("CUDA_VISIBLE_DEVICES");
  }
  facts.mps = gather_mps(environment);
  facts.nvccs = gather_nvccs(options);
  const probe::Reply loaded = options.ask_probe("runtimes");
  facts.runtimes = loaded.runtimes;
  facts.runtimes_failure = loaded.failure;
  std::ranges::move(gather_python_runtimes(options), std::back_inserter(facts.runtimes));
  std::ranges::transform(build_folders, std::back_inserter(facts.caches), gather_cache);
  facts.xids = gather_xids();
  return facts;
}

}  // namespace cufault::doctor
