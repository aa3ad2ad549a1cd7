#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

#include <cufault/base/function_name.hpp>
#include <cufault/diagnose/compatibility.hpp>

#include "survey.hpp"

namespace cufault::audit {
namespace {

constexpr std::size_t max_names = 8;

void add_name(const std::string& name, std::vector<std::string>& names) {
  if (!name.empty() && names.size() < max_names && std::ranges::count(names, name) == 0) {
    names.push_back(name);
  }
}

/// "kernel" for "_ZN7cutlass6kernelI...". The demangler refuses a symbol of over 1,024 characters.
std::string last_leading_name(std::string_view symbol) {
  std::string_view name = symbol;
  symbol.remove_prefix(std::min(symbol.find_first_of("123456789"), symbol.size()));
  for (std::size_t size = 0;;) {
    const auto [end, error] = std::from_chars(symbol.begin(), symbol.end(), size);
    symbol = {end, symbol.end()};
    if (error != std::errc{} || size > symbol.size()) {
      return std::string(name);
    }
    name = symbol.substr(0, size);
    symbol.remove_prefix(size);
  }
}

/// Under -rdc, a static kernel's symbol follows "__nv_static_N_", N characters and "_".
std::string without_file_prefix(const std::string& symbol) {
  static const RE2 prefix(R"(__nv_static_(\d{1,4})_(.*))", RE2::Latin1);
  std::size_t size = 0;
  std::string rest;
  return RE2::FullMatch(symbol, prefix, &size, &rest) && size < rest.size() ? rest.substr(size + 1)
                                                                            : symbol;
}

std::string kernel_name(const std::string& listed) {
  constexpr std::size_t longest = 200;
  const std::string symbol = without_file_prefix(listed);
  const std::string spelled = demangle(symbol);
  return (spelled.starts_with("_Z") ? last_leading_name(symbol) : bare_name(spelled))
      .substr(0, longest);
}

void add_to(Share& share, const JudgedFatbin& judged) {
  ++share.fatbins;
  for (const Image& image : judged.fatbin.images) {
    share.targets.insert(image.target);
  }
  if (judged.fate.image) {
    share.targets.insert(judged.fate.image->target);  // A link's input may have given it.
    share.chosen.insert(judged.fate.image->target);
    share.ptx_version = std::max(share.ptx_version, judged.fate.image->ptx_version);
  }
  add_name(judged.fatbin.source, share.sources);
  if (judged.contents && share.kernels.size() < max_names) {
    for (const std::string& symbol : judged.contents->kernels) {
      add_name(kernel_name(symbol), share.kernels);
    }
  }
}

/// Obstacles first, in the order in which a program meets them; then JIT, then native.
std::vector<Share> shares_of(const std::vector<JudgedFatbin>& fatbins) {
  std::map<std::pair<int, std::optional<Obstacle>>, Share> by_fate;
  for (const JudgedFatbin& judged : fatbins) {
    const Fate& fate = judged.fate;
    const auto place = by_fate.try_emplace({-static_cast<int>(fate.runs), fate.obstacle},
                                           Share{.runs = fate.runs, .obstacle = fate.obstacle});
    add_to(place.first->second, judged);
  }
  std::vector<Share> shares;
  shares.reserve(by_fate.size());
  for (auto& [fate, share] : by_fate) {
    shares.push_back(std::move(share));
  }
  return shares;
}

/// These hold kernels for single GPUs by design, and choose among them at run time.
bool is_nvidia_library(const std::string& path) {
  static const RE2 name(
      R"(lib(cublas(Lt)?|cudnn\w*|cufft|curand|cusolver(Mg)?|cusparse(Lt)?|cutensor|nccl))"
      R"((_static)?(-[0-9a-f]{8})?\.(so[.\d]*|a))",
      RE2::Latin1);
  return RE2::FullMatch(std::filesystem::path(path).filename().string(), name);
}

Excuse excuse_for(const Binary& binary, const AuditOptions& options) {
  if (!binary.partial) {
    return Excuse::none;
  }
  if (binary.shares.back().runs == Runs::native && is_nvidia_library(binary.path)) {
    return Excuse::nvidia_library;
  }
  return options.allow_partial ? Excuse::allowed : Excuse::none;
}

bool is_too_new(int cuda_major, const Platform& platform) {
  return platform.driver && is_beyond_driver(version_number(cuda_major), *platform.driver);
}

std::optional<Obstacle> obstacle_to_file(const Binary& binary, const Platform& platform) {
  if (!is_too_new(binary.cuda_major, platform)) {
    return std::nullopt;
  }
  if (binary.kind == FileKind::host) {
    return Obstacle::runtime_too_new;
  }
  // Where it is PTX that the driver would take, the fatbin's own fate says so.
  return binary.shares.back().runs == Runs::native ? std::optional(Obstacle::cubin_too_new)
                                                   : std::nullopt;
}

}  // namespace

Binary conclude(const std::string& path, FileKind kind, const Survey& found,
                const AuditOptions& options) {
  Binary binary{.path = path,
                .kind = kind,
                .runs = Runs::native,
                .cuda_major = found.cuda_major,
                .fatbins = found.fatbins.size(),
                .shares = shares_of(found.fatbins)};
  const std::optional<Obstacle> obstacle = obstacle_to_file(binary, options.platform);
  binary.partial =
      !obstacle && binary.shares.front().runs == Runs::no && binary.shares.back().runs != Runs::no;
  binary.excuse = excuse_for(binary, options);

  std::set<Architecture> to_rebuild;
  for (const Share& share : binary.shares) {
    binary.targets.insert(share.targets.begin(), share.targets.end());
    if (share.runs == Runs::no && binary.excuse != Excuse::none) {
      continue;
    }
    binary.runs = std::max(binary.runs, share.runs);
    // Under CUDA_FORCE_PTX_JIT, no cubin would spare the compiling or stand in for PTX.
    if (share.runs != Runs::native &&
        (!options.platform.jit_forced || share.obstacle == Obstacle::no_image)) {
      to_rebuild.insert(share.targets.begin(), share.targets.end());
    }
  }
  if (!to_rebuild.empty()) {
    binary.cmake_architectures = cmake_architectures(to_rebuild, options.platform.capability);
  }
  if (obstacle) {
    binary.runs = Runs::no;
    binary.shares.insert(binary.shares.begin(), {.obstacle = obstacle, .fatbins = binary.fatbins});
  }
  return binary;
}

std::optional<Binary> conclude_without_kernels(const std::string& path, const DeviceCode& code,
                                               const Platform& platform) {
  if (!is_too_new(code.shared_runtime, platform)) {
    return std::nullopt;
  }
  return Binary{.path = path,
                .cuda_major = code.shared_runtime,
                .shares = {{.obstacle = Obstacle::runtime_too_new}}};
}

}  // namespace cufault::audit
