#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/core.h>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit_rules.hpp>
#include <cufault/diagnose/compatibility.hpp>

namespace cufault::audit {
namespace {

LoadResult judge_image(const Image& image, const Platform& platform) {
  if (image.target.kind == ImageKind::cubin) {
    return {.runs = Runs::native, .image = image};
  }
  if (platform.jit_disabled) {
    return {.load_error = LoadError::jit_off, .image = image};
  }
  if (platform.driver && cuda_for_ptx(image.ptx_version) > *platform.driver) {
    return {.load_error = LoadError::ptx_too_new, .image = image};
  }
  return {.runs = Runs::jit, .image = image};
}

/// The driver takes a cubin before PTX, and of either the one nearest to the GPU.
LoadResult judge_images(const Fatbin& fatbin, const Platform& platform) {
  LoadResult best{.load_error = LoadError::no_image};
  for (const Image& image : fatbin.images) {
    const bool is_ignored = platform.jit_forced && image.target.kind == ImageKind::cubin;
    if (is_ignored || !fits(image.target, platform.capability)) {
      continue;
    }
    const LoadResult result = judge_image(image, platform);
    if (!best.image || result.runs < best.runs ||
        (result.runs == best.runs && image.target > best.image->target)) {
      best = result;
    }
  }
  return best;
}

/// The driver links again if it can load or compile every input.
LoadResult judge_relinking(const std::vector<Fatbin>& inputs, const Platform& platform) {
  LoadResult worst = judge_images(inputs.front(), platform);
  for (const Fatbin& input : inputs) {
    if (const LoadResult result = judge_images(input, platform); result.runs > worst.runs) {
      worst = result;
    }
  }
  worst.runs = std::max(worst.runs, Runs::jit);
  return worst;
}

/// Bare PTX goes straight to the JIT compiler, which checks .version before .target.
LoadResult judge_bare_ptx(const Image& image, const Platform& platform) {
  const LoadResult result = judge_image(image, platform);
  return result.load_error || fits(image.target, platform.capability)
             ? result
             : LoadResult{.load_error = LoadError::wrong_ptx_target, .image = image};
}

}  // namespace

std::string architecture_name(const Architecture& target) {
  return concat(target.kind == ImageKind::ptx ? "compute_" : "sm_", target.capability,
                name_of(target.suffix));
}

bool fits(const Architecture& target, int capability) {
  if (target.capability >= capability || target.suffix == ArchSuffix::specific) {
    return target.capability == capability;
  }
  if (target.kind == ImageKind::ptx && target.suffix == ArchSuffix::none) {
    return true;
  }
  return cubin_fits(target.capability, capability);
}

LoadResult judge_fatbin(const Fatbin& fatbin, const DeviceCode& code, const Platform& platform) {
  if (code.kind == FileKind::ptx) {
    return judge_bare_ptx(fatbin.images.front(), platform);
  }
  const LoadResult result = judge_images(fatbin, platform);
  return result.runs == Runs::no && fatbin.linked && !code.link_inputs.empty()
             ? judge_relinking(code.link_inputs, platform)
             : result;
}

std::string cmake_architectures(std::set<Architecture> targets, int capability) {
  targets.insert({{ImageKind::cubin, capability}, {ImageKind::ptx, capability}});
  std::map<std::pair<int, ArchSuffix>, std::string> entries;
  for (const Architecture& target : targets) {
    std::string& entry = entries[{target.capability, target.suffix}];
    // To CMake, a plain number means both a cubin and PTX.
    const char* const kind = target.kind == ImageKind::cubin ? "-real" : "-virtual";
    entry = concat(target.capability, name_of(target.suffix), entry.empty() ? kind : "");
  }
  const auto values = std::views::values(entries);
  return join({values.begin(), values.end()}, ";");
}

}  // namespace cufault::audit
