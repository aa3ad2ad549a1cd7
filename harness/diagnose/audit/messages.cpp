#include "messages.hpp"

#include <algorithm>
#include <optional>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/compatibility.hpp>
#include <cufault/model/gpu.hpp>

namespace cufault::audit {
namespace {

std::string listed(const std::set<Architecture>& targets) {
  return join(architecture_names(targets), ", ");
}

/// "it has", or "2 of 7 fatbins have".
std::string subject_of(const FatbinGroup& group, const Binary& binary) {
  return group.fatbins == binary.fatbins ? "it has"
                                         : concat(group.fatbins, " of ", binary.fatbins,
                                                  " fatbins ", group.fatbins == 1 ? "has" : "have");
}

bool has_load_error(const Binary& binary, LoadError load_error) {
  return std::ranges::count(binary.groups, load_error, &FatbinGroup::load_error) > 0;
}

/// The CUDA version that a driver needs to fix all "too new" errors, or 0 if there are none.
int cuda_needed(const Binary& binary) {
  int cuda = 0;
  for (const FatbinGroup& group : binary.groups) {
    if (group.load_error == LoadError::runtime_too_new ||
        group.load_error == LoadError::cubin_too_new) {
      cuda = std::max(cuda, version_number(binary.cuda_major));
    } else if (group.load_error == LoadError::ptx_too_new && binary.waiver == Waiver::none) {
      cuda = std::max(cuda, cuda_for_ptx(group.ptx_version));
    }
  }
  return cuda;
}

/// Only PTX is bound to the driver's minor version.
std::string how_to_match_driver(const Binary& binary, int driver) {
  return concat("use ", min_driver_text(cuda_needed(binary)),
                ", or build with an older toolkit, CUDA ",
                has_load_error(binary, LoadError::ptx_too_new) ? cuda_version_text(driver)
                                                               : concat(major_of(driver)));
}

/// "CUDA 12", or "CUDA 12.8 or a later 12.x".
std::string toolkit_text(int toolkit) {
  const int major = major_of(toolkit);
  return toolkit == version_number(major)
             ? concat("CUDA ", major)
             : concat("CUDA ", cuda_version_text(toolkit), " or a later ", major, ".x");
}

std::string how_to_rebuild(const Rebuild& rebuild, const Binary& binary, const Platform& platform) {
  const bool is_bare = binary.kind == FileKind::cubin || binary.kind == FileKind::ptx;
  const std::string flags =
      is_bare ? concat("-cubin -arch=sm_", platform.capability)
              : shell_command({"-DCMAKE_CUDA_ARCHITECTURES=" + rebuild.cmake_architectures});
  const bool replaces_ptx =
      binary.kind == FileKind::ptx || has_load_error(binary, LoadError::ptx_too_new);
  return concat(
      binary.runs == Runs::jit ? "to avoid JIT compilation, " : "",
      replaces_ptx ? "build a cubin" : "rebuild", " with ", flags,
      rebuild.toolkit ? " and " + toolkit_text(*rebuild.toolkit) : "",
      is_bare || rebuild.dropped.empty()
          ? ""
          : "; keep another build for what that toolkit lacks: " + listed(rebuild.dropped));
}

std::string case_without_image(const FatbinGroup& group, const Platform& platform) {
  const auto fits_gpu = [&](const Architecture& target) {
    return fits(target, platform.capability);
  };
  const auto is_newer_ptx = [&](const Architecture& target) {
    return target.kind == ImageKind::ptx && target.capability > platform.capability;
  };
  if (std::ranges::any_of(group.targets, fits_gpu)) {
    return "architecture/cubin_with_jit_forced";
  }
  return std::ranges::any_of(group.targets, is_newer_ptx)
             ? "architecture/ptx_for_newer_gpu"
             : "architecture/cubin_of_another_generation";
}

/// A remedy other than a different driver, toolkit or list of architectures.
std::optional<std::string> other_remedy(const FatbinGroup& group) {
  if (group.load_error == LoadError::jit_off) {
    return "to run the PTX, unset CUDA_DISABLE_PTX_JIT";
  }
  const auto is_specific = [](const Architecture& target) {
    return target.suffix != ArchSuffix::none;
  };
  if ((group.load_error == LoadError::no_image ||
       group.load_error == LoadError::wrong_ptx_target) &&
      std::ranges::all_of(group.targets, is_specific)) {
    return "code for `a` and `f` targets may use instructions that this GPU lacks, and need "
           "another code path";
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> architecture_names(const std::set<Architecture>& targets) {
  std::vector<std::string> names(targets.size());
  std::ranges::transform(targets, names.begin(), architecture_name);
  return names;
}

std::string cause_of(const FatbinGroup& group, const Binary& binary, const Platform& platform) {
  const std::string subject = subject_of(group, binary);
  const std::string driver =
      ", and the driver supports CUDA " + cuda_version_text(platform.driver.value_or(0));
  if (!group.load_error) {
    return concat(subject, ' ', listed(group.chosen), " for the driver to compile");
  }
  switch (*group.load_error) {
    case LoadError::runtime_too_new:
      return concat("it needs the runtime of CUDA ", binary.cuda_major, driver);
    case LoadError::cubin_too_new:
      return concat("it was built by CUDA ", binary.cuda_major, driver);
    case LoadError::unknown_compression:
      return concat(subject, ' ', listed(group.chosen), " compressed with zstd, which needs CUDA ",
                    cuda_version_text(first_cuda_with_zstd), driver);
    case LoadError::ptx_too_new:
      return concat(subject, " no cubin to run, and ", listed(group.chosen), " is PTX ",
                    cuda_version_text(group.ptx_version), ", which is newer than the driver");
    case LoadError::jit_off:
      return concat(subject, " no cubin to run, and CUDA_DISABLE_PTX_JIT=1 rules out ",
                    listed(group.chosen));
    case LoadError::no_image:
    case LoadError::wrong_ptx_target: break;
  }
  return concat(subject, " only ", listed(group.targets),
                platform.jit_forced ? ", and CUDA_FORCE_PTX_JIT=1 rules out every cubin" : "");
}

std::vector<std::string> remedies_for(const Binary& binary, const Platform& platform) {
  std::vector<std::string> remedies;
  if (platform.driver && cuda_needed(binary) != 0) {
    remedies.push_back(how_to_match_driver(binary, *platform.driver));
  } else if (has_load_error(binary, LoadError::unknown_compression)) {
    remedies.push_back(concat("use ", min_driver_text(first_cuda_with_zstd),
                              ", or build with CUDA 12 and without --compress-mode"));
  }
  if (binary.rebuild) {
    remedies.push_back(how_to_rebuild(*binary.rebuild, binary, platform));
  }
  for (const FatbinGroup& group : binary.groups) {
    if (const auto remedy = other_remedy(group); remedy && binary.waiver == Waiver::none) {
      remedies.push_back(*remedy);
    }
  }
  return remedies;
}

std::vector<std::string> cases_for(const FatbinGroup& group, const Platform& platform) {
  if (!group.load_error) {
    return {};
  }
  switch (*group.load_error) {
    case LoadError::runtime_too_new: return {"init/driver_older_than_runtime"};
    case LoadError::no_image: return {case_without_image(group, platform)};
    case LoadError::wrong_ptx_target: return {"architecture/a_target_of_another_gpu"};
    case LoadError::ptx_too_new: return {"architecture/ptx_newer_than_driver"};
    case LoadError::jit_off: return {"architecture/ptx_with_jit_disabled"};
    case LoadError::cubin_too_new:
    case LoadError::unknown_compression: break;
  }
  return {};
}

}  // namespace cufault::audit
