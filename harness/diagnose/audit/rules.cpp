#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit_rules.hpp>
#include <cufault/diagnose/compatibility.hpp>

namespace cufault::audit {
namespace {

LoadResult judge_image(const Image& image, const Platform& platform) {
  const bool is_ptx = image.target.kind == ImageKind::ptx;
  if (is_ptx && platform.jit_disabled) {
    return {.load_error = LoadError::jit_off, .image = image};
  }
  if (is_ptx && platform.driver && cuda_for_ptx(image.ptx_version) > *platform.driver) {
    return {.load_error = LoadError::ptx_too_new, .image = image};
  }
  if (image.is_zstd && platform.driver && *platform.driver < first_cuda_with_zstd) {
    return {.load_error = LoadError::unknown_compression, .image = image};
  }
  return {.runs = is_ptx ? Runs::jit : Runs::native, .image = image};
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

}  // namespace cufault::audit
