// Modules and kernels that cannot be found or read.

#include <filesystem>
#include <fstream>

#include <cufault/system/scratch_folder.hpp>

#include "../support/driver.hpp"
#include "../support/expectations.hpp"
#include "modules.hpp"

namespace cufault::faults {
namespace {

/// Writes `contents` to kernels.bin in a new folder, and loads the file that `path_for` names.
template <class PathFor>
void load_from_file(Trial& trial, const std::string& contents, PathFor path_for) {
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / "kernels.bin";
  std::ofstream(file) << contents;
  check(cudaSetDevice(0), "cudaSetDevice");
  const std::string path = path_for(file);
  CUmodule module = nullptr;
  trial.call("cuModuleLoad", [&] { return CUFAULT_DRIVER(cuModuleLoad)(&module, path.c_str()); });
  run_kernel(trial, find_kernel(trial, module));
}

}  // namespace

CUFAULT_CASE(kernel_name_mangled, {
    .name = "architecture/kernel_name_mangled",
    .mistake = "A C++ kernel is looked up by the name in its source, and the module has it "
               "mangled.",
    .remedy = "Declare the kernel extern \"C\", or ask NVRTC for its lowered name.",
    .expected = failed_call(CUDA_ERROR_NOT_FOUND, "cuModuleGetFunction"),
}) {
  load_and_run(trial, store_ptx({.name = trial.faulty() ? "_Z5storePi" : "store"}));
}

CUFAULT_CASE(module_path_is_relative, {
    .name = "architecture/module_path_is_relative",
    .mistake = "A module is loaded by a relative path, and the program is started from another "
               "folder.",
    .remedy = "Find the file from the program's own path, or embed it.",
    .expected = failed_call(CUDA_ERROR_FILE_NOT_FOUND),
}) {
  load_from_file(trial, store_ptx(), [&](const std::filesystem::path& file) {
    // From no folder does this lead to a file, wherever the case is started.
    return trial.faulty() ? file.parent_path().filename() / "build" / file.filename() : file;
  });
}

CUFAULT_CASE(module_is_an_lfs_pointer, {
    .name = "architecture/module_is_an_lfs_pointer",
    .mistake = "A repository is cloned without Git LFS, so its kernel file holds three lines of "
               "text.",
    .remedy = "Run git lfs pull, and check shipped files against their checksums.",
    .expected = seen_on_h100(failed_call(CUDA_ERROR_INVALID_IMAGE)),
}) {
  const std::string pointer =
      "version https://git-lfs.github.com/spec/v1\noid sha256:" + std::string(64, '0') +
      "\nsize 4096\n";
  load_from_file(trial, trial.faulty() ? pointer : store_ptx(), std::identity{});
}

}  // namespace cufault::faults
