#include "judge_file.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

#include <cufault/base/function_name.hpp>
#include <cufault/diagnose/compatibility.hpp>

#include "elf.hpp"

namespace cufault::audit {
namespace {

/// An image without functions takes a few KiB, unless it has large variables.
constexpr std::size_t largest_empty_image = std::size_t{32} << 10U;
/// Without cuobjdump's listing, only an image that is smaller than any kernel counts as empty.
constexpr std::size_t smallest_kernel = 1280;
/// cuobjdump lists the kernel names of this many larger fatbins for each load result.
constexpr int samples_per_result = 8;

struct JudgedFatbin {
  Fatbin fatbin;
  LoadResult result;
  std::optional<Contents> contents{};  ///< Set if cuobjdump has listed it.
};

/// The largest cubin, or else PTX. An #if may have removed the kernels from a smaller image.
const Image& sample_of(const Fatbin& fatbin) {
  return *std::ranges::max_element(fatbin.images, {}, [](const Image& image) {
    return std::pair(image.target.kind == ImageKind::cubin, image.unpacked_size);
  });
}

/// A cuobjdump refuses sound code of some older toolkits. The headers still give the verdict.
std::vector<Contents> contents_of(const std::vector<Image>& images,
                                  const Cuobjdump& cuobjdump) try {
  return cuobjdump.list(images);
} catch (const Unreadable&) {
  if (std::ranges::none_of(images, &Image::predates_cuda_13)) {
    throw;
  }
  std::vector<Contents> contents(images.size());
  std::ranges::transform(images, contents.begin(), [](const Image& image) {
    return Contents{.has_functions = image.target.kind == ImageKind::ptx ||
                                     image.unpacked_size >= smallest_kernel};
  });
  return contents;
}

Contents describe_cubin(std::string_view bytes, const Cuobjdump& cuobjdump) try {
  return cuobjdump.describe_cubin(bytes);
} catch (const Unreadable&) {
  if (std::optional<Contents> contents = describe_old_cubin(bytes)) {
    return *contents;
  }
  throw;
}

/// 0 if it is not known.
int toolkit_major_of(const Image& cubin, const Cuobjdump& cuobjdump) try {
  const std::optional<Contents> old = describe_old_cubin(cubin.payload);
  return (old ? *old : cuobjdump.describe_cubin(pack_images({cubin}))).toolkit_major;
} catch (const Unreadable&) {
  if (!cubin.predates_cuda_13) {
    throw;
  }
  return 0;
}

void list_contents(std::vector<JudgedFatbin>& fatbins, const Cuobjdump& cuobjdump) {
  std::multimap<std::size_t, JudgedFatbin*> by_size;
  for (JudgedFatbin& judged : fatbins) {
    by_size.emplace(sample_of(judged.fatbin).unpacked_size, &judged);
  }
  std::vector<JudgedFatbin*> chosen;
  std::vector<Image> images;
  std::map<std::optional<LoadError>, int> samples;
  for (const auto& [size, judged] : by_size) {
    const LoadResult& result = judged->result;
    if (size <= largest_empty_image ||
        (result.runs != Runs::native && ++samples[result.load_error] <= samples_per_result)) {
      chosen.push_back(judged);
      images.push_back(sample_of(judged->fatbin));
    }
  }
  std::vector<Contents> contents = contents_of(images, cuobjdump);
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    chosen[index]->contents = std::move(contents[index]);
  }
}

/// A static runtime does not say its version, but is no older than the compiler.
int cuda_major_of(const DeviceCode& code, const Cuobjdump& cuobjdump) {
  if (code.shared_runtime != 0) {
    return code.shared_runtime;
  }
  int ptx_version = 0;
  const Image* smallest = &sample_of(code.fatbins.front());
  for (const Fatbin& fatbin : code.fatbins) {
    for (const Image& image : fatbin.images) {
      ptx_version = std::max(ptx_version, image.ptx_version);
      smallest = image.unpacked_size < smallest->unpacked_size ? &image : smallest;
    }
  }
  return ptx_version != 0 ? major_of(cuda_for_ptx(ptx_version))
                          : toolkit_major_of(*smallest, cuobjdump);
}

/// Judges each fatbin of the file `bytes`, and returns the CUDA major version that built the file.
int judge_fatbins(std::string_view bytes, const DeviceCode& code, const Platform& platform,
                  const Cuobjdump& cuobjdump, std::vector<JudgedFatbin>& fatbins) {
  if (code.kind == FileKind::cubin) {
    const Contents contents = describe_cubin(bytes, cuobjdump);
    if (!contents.target) {
      throw Unreadable("cuobjdump does not say which GPU it is for");
    }
    const Fatbin fatbin{.images = {{.target = *contents.target}}};
    fatbins.push_back({fatbin, judge_fatbin(fatbin, code, platform), contents});
    return contents.toolkit_major;
  }
  for (const Fatbin& fatbin : code.fatbins) {
    fatbins.push_back({fatbin, judge_fatbin(fatbin, code, platform)});
  }
  if (code.kind == FileKind::ptx) {
    ListingReader reader;
    reader.feed(bytes);
    // Hand-written PTX may declare its kernels in ways that the reader misses.
    for (Contents& contents : std::move(reader).finish()) {
      fatbins.front().contents = std::move(contents);
    }
    return 0;
  }
  const int cuda_major = cuda_major_of(code, cuobjdump);
  list_contents(fatbins, cuobjdump);
  // nvcc adds a fatbin without functions to whatever it links.
  std::erase_if(fatbins, [](const JudgedFatbin& judged) {
    return judged.contents && !judged.contents->has_functions;
  });
  return cuda_major;
}

constexpr std::size_t max_names = 8;

void add_name(const std::string& name, std::vector<std::string>& names) {
  if (!name.empty() && names.size() < max_names && std::ranges::count(names, name) == 0) {
    names.push_back(name);
  }
}

/// "kernel" for "_ZN7cutlass6kernelI...". The demangler refuses a symbol of over 1,024 characters.
std::string last_leading_name(std::string_view symbol) {
  std::string_view name = symbol;
  symbol.remove_prefix(std::min(symbol.find_first_of("123456789"), symbol.size()));
  for (std::size_t size = 0;;) {
    const auto [end, error] = std::from_chars(symbol.begin(), symbol.end(), size);
    symbol = {end, symbol.end()};
    if (error != std::errc{} || size > symbol.size()) {
      return std::string(name);
    }
    name = symbol.substr(0, size);
    symbol.remove_prefix(size);
  }
}

/// Under -rdc, a static kernel's symbol follows "__nv_static_N_", N characters and "_".
std::string without_file_prefix(const std::string& symbol) {
  static const RE2 prefix(R"(__nv_static_(\d{1,4})_(.*))", RE2::Latin1);
  std::size_t size = 0;
  std::string rest;
  return RE2::FullMatch(symbol, prefix, &size, &rest) && size < rest.size() ? rest.substr(size + 1)
                                                                            : symbol;
}

std::string kernel_name(const std::string& listed) {
  constexpr std::size_t max_length = 200;
  const std::string symbol = without_file_prefix(listed);
  const std::string demangled = demangle(symbol);
  return (demangled.starts_with("_Z") ? last_leading_name(symbol) : bare_name(demangled))
      .substr(0, max_length);
}

void add_to(FatbinGroup& group, const JudgedFatbin& judged) {
  ++group.fatbins;
  for (const Image& image : judged.fatbin.images) {
    group.targets.insert(image.target);
  }
  if (judged.result.image) {
    group.targets.insert(judged.result.image->target);  // It may come from a link input.
    group.chosen.insert(judged.result.image->target);
    group.ptx_version = std::max(group.ptx_version, judged.result.image->ptx_version);
  }
  add_name(judged.fatbin.source, group.sources);
  if (judged.contents && group.kernels.size() < max_names) {
    for (const std::string& symbol : judged.contents->kernels) {
      add_name(kernel_name(symbol), group.kernels);
    }
  }
}

/// Groups with a load error come first, in the order in which a program meets the errors.
std::vector<FatbinGroup> groups_of(const std::vector<JudgedFatbin>& fatbins) {
  std::map<std::pair<int, std::optional<LoadError>>, FatbinGroup> by_result;
  for (const JudgedFatbin& judged : fatbins) {
    const LoadResult& result = judged.result;
    const auto place =
        by_result.try_emplace({-static_cast<int>(result.runs), result.load_error},
                              FatbinGroup{.runs = result.runs, .load_error = result.load_error});
    add_to(place.first->second, judged);
  }
  std::vector<FatbinGroup> groups;
  groups.reserve(by_result.size());
  for (auto& [result, group] : by_result) {
    groups.push_back(std::move(group));
  }
  return groups;
}

/// These hold kernels for single GPUs by design, and choose among them at run time.
bool is_nvidia_library(const std::string& path) {
  static const RE2 name(
      R"(lib(cublas(Lt)?|cudnn\w*|cufft|curand|cusolver(Mg)?|cusparse(Lt)?|cutensor|nccl))"
      R"((_static)?(-[0-9a-f]{8})?\.(so[.\d]*|a))",
      RE2::Latin1);
  return RE2::FullMatch(std::filesystem::path(path).filename().string(), name);
}

Waiver waiver_for(const Binary& binary, const AuditOptions& options) {
  if (!binary.partial) {
    return Waiver::none;
  }
  if (binary.groups.back().runs == Runs::native && is_nvidia_library(binary.path)) {
    return Waiver::nvidia_library;
  }
  return options.allow_partial ? Waiver::allowed : Waiver::none;
}

bool is_too_new(int cuda_major, const Platform& platform) {
  return platform.driver && is_beyond_driver(version_number(cuda_major), *platform.driver);
}

std::optional<LoadError> load_error_of_file(const Binary& binary, const Platform& platform) {
  if (!is_too_new(binary.cuda_major, platform)) {
    return std::nullopt;
  }
  if (binary.kind == FileKind::host) {
    return LoadError::runtime_too_new;
  }
  // If the driver would load PTX, the fatbin's own result reports the error.
  const FatbinGroup& best = binary.groups.back();
  return best.runs == Runs::native || best.load_error == LoadError::unknown_compression
             ? std::optional(LoadError::cubin_too_new)
             : std::nullopt;
}

/// Whether the driver is known to be new enough for the toolkit that built the code.
bool is_toolkit_checked(const DeviceCode& code, int cuda_major, int driver) {
  const auto is_old = [](const Fatbin& fatbin) {
    return std::ranges::any_of(fatbin.images, &Image::predates_cuda_13);
  };
  return cuda_major != 0 || code.kind == FileKind::ptx ||
         (major_of(driver) >= 12 && !code.fatbins.empty() &&
          std::ranges::all_of(code.fatbins, is_old));
}

}  // namespace

std::optional<Binary> judge_file(const std::string& path, std::string_view bytes,
                                 const DeviceCode& code, const AuditOptions& options,
                                 const Cuobjdump& cuobjdump) {
  std::vector<JudgedFatbin> fatbins;
  const int cuda_major = code.skip_reason.empty()
                             ? judge_fatbins(bytes, code, options.platform, cuobjdump, fatbins)
                             : 0;
  if (fatbins.empty()) {
    if (!is_too_new(code.shared_runtime, options.platform)) {
      return std::nullopt;
    }
    return Binary{.path = path,
                  .cuda_major = code.shared_runtime,
                  .groups = {{.load_error = LoadError::runtime_too_new}}};
  }
  Binary binary{.path = path,
                .kind = code.kind,
                .runs = Runs::native,
                .cuda_major = cuda_major,
                .fatbins = fatbins.size(),
                .groups = groups_of(fatbins)};
  const std::optional<LoadError> load_error = load_error_of_file(binary, options.platform);
  binary.partial = !load_error && binary.groups.front().runs == Runs::no &&
                   binary.groups.back().runs != Runs::no;
  binary.waiver = waiver_for(binary, options);

  std::set<Architecture> to_rebuild;
  for (const FatbinGroup& group : binary.groups) {
    binary.targets.insert(group.targets.begin(), group.targets.end());
    if (group.runs == Runs::no && binary.waiver != Waiver::none) {
      continue;
    }
    binary.runs = std::max(binary.runs, group.runs);
    // Under CUDA_FORCE_PTX_JIT a cubin neither avoids JIT compilation nor replaces PTX.
    if (group.runs != Runs::native && group.load_error != LoadError::unknown_compression &&
        (!options.platform.jit_forced || group.load_error == LoadError::no_image)) {
      to_rebuild.insert(group.targets.begin(), group.targets.end());
    }
  }
  if (!to_rebuild.empty()) {
    const int built_by =
        code.kind == FileKind::ptx
            ? major_of(cuda_for_ptx(code.fatbins.front().images.front().ptx_version))
            : cuda_major;
    binary.rebuild = plan_rebuild(to_rebuild, built_by, options.platform);
  }
  if (load_error) {
    binary.runs = Runs::no;
    binary.groups.insert(binary.groups.begin(),
                         {.load_error = load_error, .fatbins = binary.fatbins});
  }
  if (binary.runs != Runs::no && options.platform.driver &&
      !is_toolkit_checked(code, cuda_major, *options.platform.driver)) {
    throw Unreadable(
        "cuobjdump does not say which toolkit built it, so it cannot be checked against the "
        "driver; pass the --cuobjdump of that toolkit");
  }
  return binary;
}

}  // namespace cufault::audit
