#include "targets.hpp"

#include <algorithm>
#include <iostream>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/flag_values.hpp>

namespace cufault::cli {

namespace fs = std::filesystem;

std::vector<Target> find_targets(const TargetFlags& flags, const fs::path& suite,
                                 const StopFlag& stop) {
  Target target;
  if (flags.driver_dir) {
    target.driver_dir = candidate_driver(*flags.driver_dir);
  }
  if (!flags.every_gpu()) {
    if (flags.device) {
      target.device = device_value("--device", *flags.device);
    }
    return {target};
  }
  target.devices = count_devices(suite, target, stop);
  std::vector<Target> targets;
  while (targets.size() < target.devices) {
    target.device = concat(targets.size());
    targets.push_back(target);
  }
  return targets;
}

std::optional<std::string> output_path(const std::optional<std::string>& path,
                                       const char* usual_name, const Target& target) {
  if (!path || !target.devices) {
    return path;
  }
  std::error_code absent;
  const bool is_folder = path->ends_with('/') || fs::is_directory(*path, absent);
  if (path->empty() || *path == "-" || *path == "/dev/stdout" || fs::is_other(*path, absent)) {
    throw CommandError(
        exit_code::usage,
        concat("--device all writes a file for each GPU, so name a file or a folder, not '", *path,
               "'"));
  }
  fs::path file = is_folder ? fs::path(*path) / usual_name : fs::path(*path);
  if (!file.has_extension()) {
    file += fs::path(usual_name).extension();
  }
  std::string node = node_name();
  std::ranges::replace(node, '/', '_');
  return file.replace_filename(concat(file.stem().string(), '-', node, "-gpu",
                                      target.device.value_or(""), file.extension().string()));
}

int test_each_target(std::size_t count, StopFlag& stop,
                     const std::function<int(std::size_t)>& test) {
  if (count == 1) {
    return test(0);
  }
  int worst = exit_code::ok;
  std::vector<std::string> codes;
  for (std::size_t index = 0; index < count && !stop.raised(); ++index) {
    std::cout << "== GPU " << index << " (" << index + 1 << " of " << count << ")\n" << std::flush;
    const int code = test(index);
    std::cout << '\n';
    codes.push_back(concat("GPU ", index, ": ", code));
    worst = exit_code::worse(worst, code);
    stop.lower();
  }
  std::cout << "Exit codes: " << join(codes, ", ") << '\n';
  return stop.raised() ? exit_code::signal_base + stop.signal() : worst;
}

}  // namespace cufault::cli
