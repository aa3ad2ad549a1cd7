#include <algorithm>
#include <map>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit_rules.hpp>
#include <cufault/diagnose/compatibility.hpp>
#include <cufault/errors/error_codes.hpp>

namespace cufault::audit {
namespace {

constexpr int invalid_kernel_image = 200;
constexpr int invalid_ptx = 218;
constexpr int unsupported_ptx_version = 222;
constexpr int jit_compilation_disabled = 223;

bool is_readable(const Image& image, const Platform& platform) {
  return !platform.driver || cuda_for_ptx(image.ptx_version) <= *platform.driver;
}

Fate judge_image(const Image& image, const Platform& platform) {
  if (image.target.kind == ImageKind::cubin) {
    return {.runs = Runs::native, .image = image};
  }
  if (platform.jit_disabled) {
    return {.obstacle = Obstacle::jit_off, .image = image};
  }
  if (!is_readable(image, platform)) {
    return {.obstacle = Obstacle::ptx_too_new, .image = image};
  }
  return {.runs = Runs::jit, .image = image};
}

/// The driver takes a cubin before PTX, and of either the one nearest to the GPU.
Fate judge_images(const Fatbin& fatbin, const Platform& platform) {
  Fate best{.obstacle = Obstacle::no_image};
  for (const Image& image : fatbin.images) {
    const bool is_ignored = platform.jit_forced && image.target.kind == ImageKind::cubin;
    if (is_ignored || !fits(image.target, platform.capability)) {
      continue;
    }
    const Fate fate = judge_image(image, platform);
    if (!best.image || fate.runs < best.runs ||
        (fate.runs == best.runs && image.target > best.image->target)) {
      best = fate;
    }
  }
  return best;
}

/// The driver links anew if it can load or compile every input.
Fate judge_relinking(const std::vector<Fatbin>& inputs, const Platform& platform) {
  Fate worst = judge_images(inputs.front(), platform);
  for (const Fatbin& input : inputs) {
    if (const Fate fate = judge_images(input, platform); fate.runs > worst.runs) {
      worst = fate;
    }
  }
  worst.runs = std::max(worst.runs, Runs::jit);
  return worst;
}

/// No fatbin stands between this and the JIT compiler, which reads .version before .target.
Fate judge_bare_ptx(const Image& image, const Platform& platform) {
  const Fate fate = judge_image(image, platform);
  return fate.obstacle || fits(image.target, platform.capability)
             ? fate
             : Fate{.obstacle = Obstacle::foreign_ptx, .image = image};
}

}  // namespace

int error_of(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::runtime_too_new: return error_code::insufficient_driver;
    case Obstacle::cubin_too_new: return invalid_kernel_image;
    case Obstacle::foreign_ptx: return invalid_ptx;
    case Obstacle::ptx_too_new: return unsupported_ptx_version;
    case Obstacle::jit_off: return jit_compilation_disabled;
    case Obstacle::no_image: break;
  }
  return error_code::no_kernel_image;
}

bool fits(const Architecture& target, int capability) {
  if (target.capability >= capability || target.reach == Reach::exact) {
    return target.capability == capability;
  }
  if (target.kind == ImageKind::ptx && target.reach == Reach::onward) {
    return true;
  }
  return cubin_fits(target.capability, capability);
}

Fate judge_fatbin(const Fatbin& fatbin, const DeviceCode& code, const Platform& platform) {
  if (code.kind == FileKind::ptx) {
    return judge_bare_ptx(fatbin.images.front(), platform);
  }
  const Fate fate = judge_images(fatbin, platform);
  return fate.runs == Runs::no && fatbin.linked && !code.link_inputs.empty()
             ? judge_relinking(code.link_inputs, platform)
             : fate;
}

std::string cmake_architectures(std::set<Architecture> targets, int capability) {
  targets.insert({{ImageKind::cubin, capability}, {ImageKind::ptx, capability}});
  std::map<std::pair<int, Reach>, std::string> entries;
  for (const Architecture& target : targets) {
    std::string& entry = entries[{target.capability, target.reach}];
    // A number by itself stands for both kinds.
    const char* const kind = target.kind == ImageKind::cubin ? "-real" : "-virtual";
    entry = architecture_number(target) + (entry.empty() ? kind : "");
  }
  std::vector<std::string> words;
  words.reserve(entries.size());
  for (const auto& [key, entry] : entries) {
    words.push_back(entry);
  }
  return join(words, ";");
}

}  // namespace cufault::audit
