#include <re2/re2.h>

#include <cufault/diagnose/audit_listing.hpp>

namespace cufault::audit {
namespace {

constexpr std::size_t longest_line = std::size_t{16} << 10U;
constexpr std::size_t max_kernels = 16;

/// A function that the line defines.
struct Function {
  bool is_kernel = false;
  std::string symbol{};
};

/// "FUNC GLOBAL DEFAULT ENTRY name", or from older releases "STT_FUNC STB_GLOBAL STO_ENTRY name".
/// A U before the name marks one that is defined elsewhere.
std::optional<Function> function_in_symbols(const std::string& line) {
  static const RE2 symbol(R"((?:STT_)?FUNC\s.*?(ENTRY)?\s+(U\s+)?(\S+)\s*)", RE2::Latin1);
  std::string entry;
  std::string undefined;
  std::string name;
  if (!RE2::FullMatch(line, symbol, &entry, &undefined, &name) || !undefined.empty()) {
    return std::nullopt;
  }
  return Function{.is_kernel = !entry.empty(), .symbol = name};
}

std::optional<Function> function_in_ptx(const std::string& line) {
  static const RE2 directive(R"(^\s*(?:\.(?:visible|weak)\s+)?\.(entry|func)\b\s*([\w$%]*))",
                             RE2::Latin1);
  std::string kind;
  std::string name;
  if (!RE2::PartialMatch(line, directive, &kind, &name)) {
    return std::nullopt;
  }
  return Function{.is_kernel = kind == "entry", .symbol = name};
}

/// "64-bit ELF: type=ET_EXEC, ABI=8, sm=90a, toolkit=13.0, ..."; for cubins of older toolkits,
/// "64bit elf: type=2, abi=7, sm=80, toolkit=124, ...".
void read_cubin_header(const std::string& line, Contents& contents) {
  static const RE2 target(R"((?i)^64-?bit elf:.* sm=(\d{2,3})([af]?),)", RE2::Latin1);
  static const RE2 toolkit(R"( toolkit=(\d{1,2})\.?\d,)", RE2::Latin1);
  int capability = 0;
  std::string suffix;
  if (RE2::PartialMatch(line, target, &capability, &suffix)) {
    contents.target = {ImageKind::cubin, capability, reach_of_suffix(suffix)};
    RE2::PartialMatch(line, toolkit, &contents.toolkit_major);
  }
}

}  // namespace

void ListingReader::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t end = bytes.find('\n');
    line_ += bytes.substr(0, std::min(end, longest_line - line_.size()));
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

/// A cubin or PTX by itself has no heading.
Contents& ListingReader::current() {
  return images_.empty() ? images_.emplace_back() : images_.back();
}

void ListingReader::read_line() {
  if (line_ == "Fatbin elf code:" || line_ == "Fatbin ptx code:") {
    images_.emplace_back();
  } else if (line_.starts_with("64")) {
    read_cubin_header(line_, current());
  } else if (const auto function = line_.starts_with("FUNC") || line_.starts_with("STT_FUNC")
                                       ? function_in_symbols(line_)
                                       : function_in_ptx(line_)) {
    Contents& contents = current();
    contents.has_functions = true;
    if (function->is_kernel && !function->symbol.empty() && contents.kernels.size() < max_kernels) {
      contents.kernels.push_back(function->symbol);
    }
  }
}

}  // namespace cufault::audit
