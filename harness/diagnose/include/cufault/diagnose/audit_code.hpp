#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/names.hpp>

// The device code that a file holds, as its headers describe it. Nothing here is decompressed.

namespace cufault::audit {

enum class ImageKind { cubin, ptx };

/// Which later GPUs can run a target: all (no suffix), its family (`f`), or none (`a`).
enum class ArchSuffix { none, family, specific };

constexpr auto names_of(ArchSuffix /*tag*/) {
  return std::to_array<std::string_view>({"", "f", "a"});
}

struct Architecture {
  ImageKind kind = ImageKind::cubin;
  int capability = 0;  ///< As 90 for 9.0.
  ArchSuffix suffix = ArchSuffix::none;

  auto operator<=>(const Architecture&) const = default;
};

/// "sm_90a" or "compute_80".
std::string architecture_name(const Architecture& target);

struct Image {
  Architecture target{};
  int ptx_version = 0;  ///< As 8070 for ISA 8.7; 0 for a cubin.
  std::size_t unpacked_size = 0;
  std::string_view entry{};  ///< Its header and payload, within the file's bytes.
  std::string_view payload{};
  bool is_zstd = false;
  bool predates_cuda_13 = false;
};

/// The images of one translation unit, or of one device link. The driver loads one of them.
struct Fatbin {
  std::vector<Image> images{};
  std::string source{};     ///< The source file or archive member, if recorded.
  bool linked = false;      ///< Whether the device linker made it.
  bool has_lto_ir = false;  ///< LTO IR is input for the device linker, and not an image.
};

enum class FileKind { host, fatbin, cubin, ptx };

struct DeviceCode {
  FileKind kind = FileKind::host;
  std::vector<Fatbin> fatbins{};  ///< One for a PTX file. None for a cubin, which cuobjdump reads.
  /// The relocatable code behind the linked fatbins, which the driver can link again.
  std::vector<Fatbin> link_inputs{};
  int shared_runtime = 0;     ///< 12 if it needs libcudart.so.12.
  std::string skip_reason{};  ///< Empty if there is device code to judge.
  std::string unchecked{};    ///< Why some device code, or all, cannot be judged.
};

/// The file is of a kind that holds device code, and cannot be read as one.
class Unreadable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads an ELF file, a static archive, a fatbin or PTX. The result points into `bytes`.
DeviceCode find_device_code(std::string_view bytes);

/// Enough of a file's start for may_hold_device_code().
inline constexpr std::size_t max_preamble = std::size_t{64} << 10U;

/// Whether a file that starts so is worth reading whole.
bool may_hold_device_code(std::string_view start);

/// Whether a fatbin starts anywhere in the bytes.
bool embeds_fatbin(std::string_view bytes);

/// A fatbin file that holds just these images, in this order.
std::string pack_images(const std::vector<Image>& images);

/// What is inside one image.
struct Contents {
  bool has_functions = false;
  std::vector<std::string> kernels{};    ///< The first few, mangled.
  std::optional<Architecture> target{};  ///< Only from -elf.
  int toolkit_major = 0;                 ///< Only from -elf; 0 if it is not listed.

  bool operator==(const Contents&) const = default;
};

/// Reads what cuobjdump prints under -symbols, -ptx and -elf, or the text of a PTX file.
class ListingReader {
 public:
  void feed(std::string_view bytes);

  /// The contents of each image, in the listing's order.
  std::vector<Contents> finish() &&;

 private:
  void read_line();

  std::string line_;
  std::vector<Contents> images_;
};

}  // namespace cufault::audit
