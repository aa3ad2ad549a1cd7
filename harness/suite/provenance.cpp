#include "provenance.hpp"

#include <link.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>

#include <cufault/base/text.hpp>
#include <cufault/suite/detail/compiler.hpp>

namespace cufault::detail {
namespace {

std::array<int, 3>& nvcc_version() {
  static std::array<int, 3> version{};
  return version;
}

using Segment = ElfW(Phdr);

std::string build_id_in(std::string_view notes, std::size_t alignment) {
  const auto aligned = [&](std::size_t size) {
    return std::min((size + alignment - 1) / alignment * alignment, notes.size());
  };
  for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t content = aligned(sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU")) {
      return hexadecimal(notes.substr(content, note.n_descsz));
    }
    notes.remove_prefix(aligned(content + note.n_descsz));
  }
  return "";
}

int take_build_id_if_ours(dl_phdr_info* module, std::size_t /*size*/, void* build_id) {
  const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
  const ElfW(Addr) ours = reinterpret_cast<ElfW(Addr)>(&nvcc_version()) - module->dlpi_addr;
  if (std::ranges::none_of(segments, [&](const Segment& segment) {
        return segment.p_type == PT_LOAD && ours - segment.p_vaddr < segment.p_memsz;
      })) {
    return 0;
  }
  for (const Segment& segment : segments) {
    if (segment.p_type == PT_NOTE) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
      const auto* const notes = reinterpret_cast<const char*>(module->dlpi_addr + segment.p_vaddr);
      *static_cast<std::string*>(build_id) +=
          build_id_in({notes, segment.p_memsz}, std::max<std::size_t>(segment.p_align, 4));
    }
  }
  return 1;
}

}  // namespace

std::string compiler_of_suite() {
  const auto [major, minor, build] = nvcc_version();
  return major == 0 ? "" : concat("nvcc ", major, '.', minor, '.', build);
}

std::string build_of_suite() {
  std::string build_id;
  dl_iterate_phdr(take_build_id_if_ours, &build_id);
  return build_id;
}

bool note_nvcc(int major, int minor, int build) noexcept {
  nvcc_version() = {major, minor, build};
  return true;
}

}  // namespace cufault::detail
