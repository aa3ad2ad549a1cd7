#include <ar.h>

#include <cufault/base/number.hpp>

#include "bytes.hpp"
#include "formats.hpp"

namespace cufault::audit {
namespace {

/// A header's fields are padded with spaces.
std::string_view field(std::string_view header, std::size_t offset, std::size_t size) {
  const std::string_view text = header.substr(offset, size);
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// A name that does not fit the header is "/N", for offset N of the member "//".
std::string_view member_name(std::string_view name, std::string_view long_names) {
  if (name.starts_with('/')) {
    name = name_at(long_names, parse_number<std::size_t>(name.substr(1)).value_or(0), '\n');
  }
  return name.ends_with('/') ? name.substr(0, name.size() - 1) : name;
}

}  // namespace

std::vector<ArchiveMember> read_archive(std::string_view bytes) {
  std::vector<ArchiveMember> members;
  std::string_view long_names;
  for (std::size_t offset = archive_magic.size(); offset < bytes.size();) {
    const std::string_view header = slice(bytes, offset, sizeof(ar_hdr), "the archive");
    const auto size = parse_number<std::uint64_t>(
        field(header, offsetof(ar_hdr, ar_size), sizeof(ar_hdr::ar_size)));
    if (!size || !header.ends_with(ARFMAG)) {
      throw Unreadable("a member's header is damaged");
    }
    const std::string_view contents = slice(bytes, offset + header.size(), *size, "the archive");
    const std::string_view name = field(header, 0, sizeof(ar_hdr::ar_name));
    if (name == "//") {
      long_names = contents;
    } else {
      members.push_back({.name = member_name(name, long_names), .bytes = contents});
    }
    offset += header.size() + *size + (*size % 2);
  }
  return members;
}

}  // namespace cufault::audit
