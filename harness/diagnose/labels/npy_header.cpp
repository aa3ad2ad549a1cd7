#include "npy_header.hpp"

#include <re2/re2.h>

#include <bit>
#include <stdexcept>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

#include "label.hpp"

namespace cufault::labels {
namespace {

constexpr std::size_t longest_header = std::size_t{1} << 20U;
constexpr std::size_t max_axes = 64;  // As in NumPy.
constexpr std::uint64_t max_elements = std::uint64_t{1} << 48U;

[[noreturn]] void refuse_as_damaged(std::string_view why) {
  throw std::runtime_error(concat("its .npy header is damaged: ", why));
}

std::string_view peek_exactly(InputFile& file, std::size_t count) {
  const std::string_view bytes = file.peek(count);
  if (bytes.size() < count) {
    throw std::runtime_error("it is cut short, inside its .npy header");
  }
  return bytes;
}

/// The header is a Python dictionary. This gives what the group in `value` matches after a key.
std::string entry(const std::string& header, std::string_view key, std::string_view value) {
  std::string found;
  const RE2 pattern(concat("['\"]", key, R"(['"]\s*:\s*)", value), RE2::Latin1);
  if (!RE2::PartialMatch(header, pattern, &found)) {
    refuse_as_damaged(concat("it gives no ", key));
  }
  return found;
}

void read_type(const std::string& text, NpyHeader& header) {
  std::string type = entry(text, "descr", R"((\[|['"][^'"]+))");
  if (type == "[") {
    throw std::runtime_error(
        "it holds records with named fields; save the labels' field alone, as array['name']");
  }
  const char other_order = std::endian::native == std::endian::little ? '>' : '<';
  header.swapped = type[1] == other_order;
  header.type = type.erase(0, std::string_view("<>|=").find(type[1]) < 4 ? 2 : 1);
}

void read_shape(const std::string& text, NpyHeader& header) {
  std::string lengths = entry(text, "shape", R"(\(([^)]*)\))");
  // Python 2 wrote an L after a long integer.
  std::erase_if(lengths, [](char letter) { return letter == ' ' || letter == 'L'; });
  for (const std::string& word : split(lengths, ',')) {
    const auto length = parse_number<std::uint64_t>(word);
    if (!length || header.shape.size() == max_axes) {
      refuse_as_damaged(concat("its shape is ", in_quotes(lengths)));
    }
    if (*length > 0 && header.elements > max_elements / *length) {
      refuse_as_damaged("its shape has more than 2^48 elements");
    }
    header.shape.push_back(*length);
    header.elements *= *length;
  }
}

}  // namespace

NpyHeader peek_npy_header(InputFile& file) {
  constexpr std::size_t length_start = npy_magic.size() + 2;
  const int version =
      static_cast<unsigned char>(peek_exactly(file, length_start)[npy_magic.size()]);
  if (version < 1 || version > 3) {
    throw std::runtime_error(concat("it is .npy version ", version, ", and 1 to 3 are known"));
  }
  const std::size_t text_start = length_start + (version == 1 ? 2 : 4);
  const std::string_view start = peek_exactly(file, text_start);
  std::size_t length = 0;
  for (std::size_t place = text_start; place-- > length_start;) {
    length = length << 8U | static_cast<unsigned char>(start[place]);
  }
  if (length > longest_header) {
    refuse_as_damaged("it is longer than the limit of 1 MiB");
  }

  NpyHeader header{.size = text_start + length};
  const std::string text(peek_exactly(file, header.size).substr(text_start));
  read_type(text, header);
  read_shape(text, header);
  header.fortran_order = entry(text, "fortran_order", "(True|False)") == "True";
  return header;
}

}  // namespace cufault::labels
