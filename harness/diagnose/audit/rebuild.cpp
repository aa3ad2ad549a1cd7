// Chooses a list of architectures that one nvcc accepts.

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <ranges>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit_rules.hpp>
#include <cufault/diagnose/compatibility.hpp>

namespace cufault::audit {
namespace {

int first_toolkit_for(const Architecture& target) {
  constexpr std::array first_by_suffix{0, version_number(12, 9), version_number(12)};  // "", f, a.
  const int first_with_suffix = first_by_suffix.at(static_cast<std::size_t>(target.suffix));
  const int first = first_cuda_for(target.capability).value_or(0);
  // CUDA 12.7 was only a driver.
  return std::max(first == version_number(12, 7) ? version_number(12, 8) : first,
                  first_with_suffix);
}

int last_major_for(int capability) {
  return last_toolkit_major_for(capability).value_or(std::numeric_limits<int>::max());
}

std::string cmake_list(const std::set<Architecture>& targets) {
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

}  // namespace

Rebuild plan_rebuild(const std::set<Architecture>& targets, int cuda_major,
                     const Platform& platform) {
  int newest_needed = 0;
  for (const Architecture& target : targets) {
    newest_needed = std::max(newest_needed, first_toolkit_for(target));
  }
  // The toolkit that built the file, unless the GPU or the driver rules that out.
  const int built_by = std::max(cuda_major, major_of(newest_needed));
  const Architecture gpu{ImageKind::cubin, platform.capability};
  int major = std::max(built_by, major_of(first_toolkit_for(gpu)));
  major = std::min(major, last_major_for(platform.capability));
  major = platform.driver ? std::min(major, major_of(*platform.driver)) : major;

  Rebuild rebuild;
  std::set<Architecture> kept{gpu, {ImageKind::ptx, platform.capability}};
  int toolkit = std::max(version_number(major), first_toolkit_for(gpu));
  for (const Architecture& target : targets) {
    if (major_of(first_toolkit_for(target)) > major || last_major_for(target.capability) < major) {
      rebuild.dropped.insert(target);
    } else {
      kept.insert(target);
      toolkit = std::max(toolkit, first_toolkit_for(target));
    }
  }
  rebuild.cmake_architectures = cmake_list(kept);
  const bool latest_refuses = std::ranges::any_of(kept, [](const Architecture& target) {
    return last_toolkit_major_for(target.capability).has_value();
  });
  if (latest_refuses || major != built_by ||
      toolkit > std::max(version_number(built_by), newest_needed)) {
    rebuild.toolkit = toolkit;
  }
  return rebuild;
}

}  // namespace cufault::audit
