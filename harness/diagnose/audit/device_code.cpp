#include <ar.h>
#include <elf.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <cufault/diagnose/audit_code.hpp>
#include <cufault/diagnose/compatibility.hpp>

#include "elf.hpp"
#include "fatbin.hpp"

namespace cufault::audit {
namespace {

/// Nothing unless the text starts as PTX does.
std::optional<Image> read_ptx(std::string_view text) {
  static const std::string gap = R"((?:\s|//[^\n]*\n|/\*(?:[^*]|\*+[^*/])*\*+/))";
  static const RE2 version_directive(gap + R"(*\.version\s+(\d{1,2}\.\d{1,2}))" + gap, RE2::Latin1);
  static const RE2 target_directive(
      gap + R"(*\.target\s+(?:\w+\s*,\s*)*(?:sm|compute)_(\d{2,3})([af]?)\b)", RE2::Latin1);

  const std::string_view preamble = text.substr(0, max_preamble);
  re2::StringPiece rest(preamble.data(), preamble.size());
  std::string version;
  if (!RE2::Consume(&rest, version_directive, &version)) {
    return std::nullopt;
  }
  int capability = 0;
  std::string suffix;
  if (!RE2::Consume(&rest, target_directive, &capability, &suffix)) {
    throw Unreadable("the PTX has no .target after its .version");
  }
  return Image{.target = {ImageKind::ptx, capability,
                          from_name<ArchSuffix>(suffix).value_or(ArchSuffix::none)},
               .ptx_version = leading_version(version),
               .unpacked_size = text.size(),
               .entry = text};
}

DeviceCode read_by_kind(std::string_view bytes) {
  if (bytes.starts_with(ELFMAG)) {
    return read_elf(bytes);
  }
  if (bytes.starts_with(ARMAG)) {
    return read_archive(bytes);
  }
  if (bytes.starts_with(fatbin_magic)) {
    DeviceCode code{.kind = FileKind::fatbin};
    for (auto& [offset, fatbin] : read_fatbins(bytes)) {
      code.fatbins.push_back(std::move(fatbin));
    }
    return code;
  }
  if (const std::optional<Image> image = read_ptx(bytes)) {
    return {.kind = FileKind::ptx, .fatbins = {Fatbin{.images = {*image}}}};
  }
  if (bytes.starts_with("!<thin>\n")) {
    return {.unchecked = "it is a thin archive: name its objects instead"};
  }
  return {.skip_reason = "it is not an ELF file, a static archive, a fatbin or PTX"};
}

}  // namespace

bool may_hold_device_code(std::string_view start) try {
  constexpr auto magics =
      std::to_array<std::string_view>({ELFMAG, ARMAG, fatbin_magic, "MZ"});  // MZ is for Windows.
  return std::ranges::any_of(magics, [&](auto magic) { return start.starts_with(magic); }) ||
         read_ptx(start);
} catch (const Unreadable&) {
  return true;
}

DeviceCode find_device_code(std::string_view bytes) {
  DeviceCode code = read_by_kind(bytes);
  if (has_only_ir(code)) {
    code.unchecked = only_ir_reason;
  }
  for (auto* const fatbins : {&code.fatbins, &code.link_inputs}) {
    std::erase_if(*fatbins, [](const Fatbin& fatbin) { return fatbin.images.empty(); });
  }
  // Without a device link, each relocatable fatbin needs its own image for the GPU.
  if (std::ranges::none_of(code.fatbins, &Fatbin::linked)) {
    std::ranges::move(code.link_inputs, std::back_inserter(code.fatbins));
    code.link_inputs.clear();
  }
  if (code.kind != FileKind::cubin && code.fatbins.empty() && code.skip_reason.empty()) {
    code.skip_reason = "it has no device code";
  }
  return code;
}

}  // namespace cufault::audit
