#include <algorithm>

#include <cufault/base/text.hpp>

#include "formats.hpp"

namespace cufault::audit {
namespace {

void adopt(std::vector<Fatbin>& from, std::string_view member, std::vector<Fatbin>& into) {
  for (Fatbin& fatbin : from) {
    if (fatbin.source.empty()) {
      fatbin.source = member;
    }
    into.push_back(std::move(fatbin));
  }
}

DeviceCode read_members(std::string_view archive) {
  DeviceCode code;
  for (const ArchiveMember& member : read_archive(archive)) {
    try {
      DeviceCode own = member.bytes.starts_with(elf_magic) ? read_elf(member.bytes) : DeviceCode{};
      adopt(own.fatbins, member.name, code.fatbins);
      adopt(own.link_inputs, member.name, code.link_inputs);
    } catch (const Unreadable& error) {
      throw Unreadable(concat("in ", member.name, ", ", error.what()));
    }
  }
  return code;
}

DeviceCode read_by_kind(std::string_view bytes) {
  if (bytes.starts_with(elf_magic)) {
    return read_elf(bytes);
  }
  if (bytes.starts_with(archive_magic)) {
    return read_members(bytes);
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
    return {.absence = "it is a thin archive: name its objects instead"};
  }
  return {.absence = "it is not an ELF file, a static archive, a fatbin or PTX"};
}

}  // namespace

std::string architecture_number(const Architecture& target) {
  return concat(target.capability, target.reach == Reach::exact ? "a" : "",
                target.reach == Reach::family ? "f" : "");
}

std::string architecture_name(const Architecture& target) {
  return (target.kind == ImageKind::ptx ? "compute_" : "sm_") + architecture_number(target);
}

Reach reach_of_suffix(std::string_view suffix) {
  if (suffix == "a") {
    return Reach::exact;
  }
  return suffix == "f" ? Reach::family : Reach::onward;
}

DeviceCode find_device_code(std::string_view bytes) {
  DeviceCode code = read_by_kind(bytes);
  const auto is_only_ir = [](const Fatbin& fatbin) { return fatbin.images.empty(); };
  const std::size_t only_ir =
      std::erase_if(code.fatbins, is_only_ir) + std::erase_if(code.link_inputs, is_only_ir);
  // Until a device link takes them, each must serve the GPU by itself.
  if (std::ranges::none_of(code.fatbins, &Fatbin::linked)) {
    std::ranges::move(code.link_inputs, std::back_inserter(code.fatbins));
    code.link_inputs.clear();
  }
  if (code.kind != FileKind::cubin && code.fatbins.empty() && code.absence.empty()) {
    code.absence =
        only_ir > 0
            ? "its device code is only IR for link-time optimisation: audit what it is linked into"
            : "it has no device code";
  }
  return code;
}

}  // namespace cufault::audit
