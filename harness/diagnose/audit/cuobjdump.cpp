#include "cuobjdump.hpp"

#include <chrono>
#include <fstream>
#include <utility>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/process.hpp>
#include <cufault/system/scratch_folder.hpp>
#include <cufault/system/toolkit.hpp>

namespace cufault::audit {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::minutes time_limit{5};
constexpr std::size_t max_error_output = 300;

fs::path locate(const std::optional<std::string>& chosen) {
  if (chosen) {
    if (!is_program(*chosen)) {
      throw CommandError(exit_code::usage, concat("--cuobjdump '", *chosen, "' is not a program"));
    }
    return fs::absolute(*chosen);
  }
  // The build scripts put a link to cuobjdump in libexec. In site-packages, NVIDIA's is beside us.
  for (const fs::path& path :
       {find_toolkit_program("cuobjdump", "CUFAULT_CUOBJDUMP", own_environment()),
        installed_file("cuobjdump"),
        installed_file("../../../nvidia/cu13/bin/cuobjdump").lexically_normal()}) {
    if (is_program(path)) {
      return path;
    }
  }
  throw CommandError(exit_code::unhealthy,
                     "audit needs the CUDA toolkit's cuobjdump, which is neither on PATH nor in "
                     "CUDA_HOME/bin. Name it with --cuobjdump; without a toolkit, `pip install "
                     "nvidia-cuda-cuobjdump` puts one in site-packages/nvidia/cu13/bin");
}

}  // namespace

Cuobjdump::Cuobjdump(const std::optional<std::string>& chosen, const StopFlag& stop)
    : program_(locate(chosen)), stop_(&stop) {}

std::vector<Contents> Cuobjdump::list(const std::vector<Image>& images) const {
  return images.empty() ? std::vector<Contents>{} : run(pack_images(images), "-ptx", images.size());
}

Contents Cuobjdump::describe_cubin(std::string_view file) const {
  return run(file, "-elf", 1).front();
}

std::vector<Contents> Cuobjdump::run(std::string_view file, const char* flag,
                                     std::size_t images) const {
  const ScratchFolder folder;
  if (!(std::ofstream(folder.path() / "images", std::ios::binary) << file << std::flush)) {
    throw CommandError(exit_code::unhealthy,
                       concat("cannot write in ", folder.path().string(), "; check TMPDIR"));
  }

  ListingReader reader;
  std::string error_output;
  const ProcessEnd end =
      run_process({.arguments = {program_, "-symbols", flag, "images"},
                   .environment = own_environment(),
                   .directory = folder.path(),
                   .timeout = time_limit,
                   .on_output = [&](std::string_view bytes) { reader.feed(bytes); },
                   .on_errors = append_up_to(max_error_output, error_output)},
                  *stop_);
  throw_if_interrupted(*stop_);
  if (end.status != ProcessStatus::exited && end.status != ProcessStatus::signalled) {
    throw CommandError(exit_code::unhealthy, concat(program_.string(), ' ', describe(end)));
  }
  std::vector<Contents> contents = std::move(reader).finish();
  if (end.code != 0 || contents.size() != images) {
    error_output = error_output.substr(0, error_output.find('\n'));
    throw Unreadable(concat("its device code is damaged, or too new for ", program_.string(),
                            ", which ", end.code != 0 ? describe(end) : "did not list every image",
                            error_output.empty() ? "" : ": ", error_output));
  }
  return contents;
}

}  // namespace cufault::audit
