#include <re2/re2.h>

#include <fstream>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit.hpp>
#include <cufault/diagnose/audit_code.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/process.hpp>
#include <cufault/system/scratch_folder.hpp>

#include "judge_file.hpp"

namespace cufault::audit {
namespace {

constexpr std::size_t max_line_length = std::size_t{16} << 10U;
constexpr std::size_t max_kernels = 16;

/// The listing of a bare cubin or PTX file has no heading.
Contents& current_image(std::vector<Contents>& images) {
  return images.empty() ? images.emplace_back() : images.back();
}

/// Adds the function that the line defines, if any. A symbol table has "FUNC GLOBAL DEFAULT ENTRY
/// name", or in older releases "STT_FUNC STB_GLOBAL STO_ENTRY name". A U marks an undefined symbol.
void read_function(const std::string& line, std::vector<Contents>& images) {
  static const RE2 symbol(R"((?:STT_)?FUNC\s.*?(ENTRY)?\s+(U\s+)?(\S+)\s*)", RE2::Latin1);
  static const RE2 ptx(R"(^\s*(?:\.(?:visible|weak)\s+)?\.(?:(entry)|func)\b\s*([\w$%]*))",
                       RE2::Latin1);
  std::string entry;
  std::string undefined;
  std::string name;
  if (RE2::FullMatch(line, symbol, &entry, &undefined, &name)
          ? undefined.empty()
          : RE2::PartialMatch(line, ptx, &entry, &name)) {
    Contents& contents = current_image(images);
    contents.has_functions = true;
    if (!entry.empty() && !name.empty() && contents.kernels.size() < max_kernels) {
      contents.kernels.push_back(name);
    }
  }
}

/// "64-bit ELF: type=ET_EXEC, ABI=8, sm=90a, toolkit=13.0, ..."; for cubins of older toolkits,
/// "64bit elf: type=2, abi=7, sm=80, toolkit=124, ...".
void read_cubin_header(const std::string& line, Contents& contents) {
  static const RE2 target(R"((?i)^64-?bit elf:.* sm=(\d{2,3})([af]?),)", RE2::Latin1);
  static const RE2 toolkit(R"( toolkit=(\d{1,2})\.?\d,)", RE2::Latin1);
  int capability = 0;
  std::string suffix;
  if (RE2::PartialMatch(line, target, &capability, &suffix)) {
    contents.target = {ImageKind::cubin, capability,
                       from_name<ArchSuffix>(suffix).value_or(ArchSuffix::none)};
    RE2::PartialMatch(line, toolkit, &contents.toolkit_major);
  }
}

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
  // The build scripts put a link to cuobjdump in libexec.
  for (const fs::path& path :
       {find_toolkit_program("cuobjdump", "CUFAULT_CUOBJDUMP", own_environment()),
        installed_file("cuobjdump")}) {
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

void ListingReader::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t end = bytes.find('\n');
    line_ += bytes.substr(0, std::min(end, max_line_length - line_.size()));
    if (end == std::string_view::npos) {
      return;
    }
    read_line();
    line_.clear();
    bytes.remove_prefix(end + 1);
  }
}

std::vector<Contents> ListingReader::finish() && {
  read_line();
  return std::move(images_);
}

void ListingReader::read_line() {
  if (line_ == "Fatbin elf code:" || line_ == "Fatbin ptx code:") {
    images_.emplace_back();
  } else if (line_.starts_with("64")) {
    read_cubin_header(line_, current_image(images_));
  } else {
    read_function(line_, images_);
  }
}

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
                   .on_errors = keep_up_to(max_error_output, error_output)},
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
