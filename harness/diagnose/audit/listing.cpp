// Parses cuobjdump's output.

#include <re2/re2.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <cufault/diagnose/audit_code.hpp>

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

}  // namespace cufault::audit
