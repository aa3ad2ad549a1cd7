#include "targets.hpp"

#include <algorithm>
#include <iostream>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/flag_values.hpp>

namespace cufault::cli {
namespace {

namespace fs = std::filesystem;

std::string path_for_gpu(const std::string& path, const char* default_name, std::size_t gpu) {
  std::error_code absent;
  if (path.empty() || path == "-" || path == "/dev/stdout" || fs::is_other(path, absent)) {
    throw CommandError(
        exit_code::usage,
        concat("--device all writes a file for each GPU, so name a file or a folder, not '", path,
               "'"));
  }
  const bool is_folder = path.ends_with('/') || fs::is_directory(path, absent);
  fs::path file = is_folder ? fs::path(path) / default_name : fs::path(path);
  if (!file.has_extension()) {
    file += fs::path(default_name).extension();
  }
  std::string node = node_name();
  std::ranges::replace(node, '/', '_');
  return file.replace_filename(
      concat(file.stem().string(), '-', node, "-gpu", gpu, file.extension().string()));
}

}  // namespace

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

std::vector<Output> open_outputs(const OutputOption& option, const char* default_name,
                                 const std::vector<Target>& targets) {
  if (!option.path || !targets.front().devices) {
    std::vector<Output> same(targets.size(), open_output(option));
    return same;
  }
  const auto option_for = [&](std::size_t gpu) {
    return OutputOption{option.flag, option.format, path_for_gpu(*option.path, default_name, gpu)};
  };
  std::vector<Output> outputs;
  while (outputs.size() < targets.size()) {
    outputs.push_back(open_output(option_for(outputs.size())));
  }
  // A GPU that has vanished since an earlier run would live on in the file that the run left.
  std::error_code absent;
  for (std::size_t gpu = targets.size();
       fs::exists(path_for_gpu(*option.path, default_name, gpu), absent); ++gpu) {
    expect_no_results(option_for(gpu));
  }
  return outputs;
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
