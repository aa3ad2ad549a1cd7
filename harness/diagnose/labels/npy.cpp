#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

#include "fields.hpp"
#include "readers.hpp"

namespace cufault::labels {
namespace {

constexpr std::size_t max_header_bytes = std::size_t{1} << 20U;
constexpr std::size_t max_axes = 64;  // As in NumPy.
constexpr std::uint64_t max_elements = std::uint64_t{1} << 48U;

struct NpyHeader {
  std::size_t size = 0;  ///< The bytes before the first element.
  std::string type{};    ///< Without its byte order, as "i8".
  bool swapped = false;  ///< The byte order differs from this machine's.
  bool fortran_order = false;
  std::vector<std::uint64_t> shape{};
  std::uint64_t elements = 1;
};

[[noreturn]] void refuse_as_damaged(std::string_view why) {
  throw std::runtime_error(concat("its .npy header is damaged: ", why));
}

std::string_view peek_exactly(InputFile& file, std::size_t count) {
  const std::string_view bytes = file.peek(count);
  if (bytes.size() < count) {
    throw std::runtime_error("it is truncated, inside its .npy header");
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
  header.swapped = type[1] == '>';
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

/// Consumes no input. Throws std::runtime_error unless the header is that of a plain array.
NpyHeader peek_npy_header(InputFile& file) {
  constexpr std::size_t length_start = npy_magic.size() + 2;
  const int version =
      static_cast<unsigned char>(peek_exactly(file, length_start)[npy_magic.size()]);
  if (version < 1 || version > 3) {
    throw std::runtime_error(concat("it is .npy version ", version, ", and 1 to 3 are known"));
  }
  const std::size_t text_start = length_start + (version == 1 ? 2 : 4);
  static_assert(std::endian::native == std::endian::little);  // As on every host of CUDA.
  std::uint32_t length = 0;
  std::memcpy(&length, &peek_exactly(file, text_start)[length_start], text_start - length_start);
  if (length > max_header_bytes) {
    refuse_as_damaged("it is longer than the limit of 1 MiB");
  }

  NpyHeader header{.size = text_start + length};
  const std::string text(peek_exactly(file, header.size).substr(text_start));
  read_type(text, header);
  read_shape(text, header);
  header.fortran_order = entry(text, "fortran_order", "(True|False)") == "True";
  return header;
}

struct Bool {
  std::uint8_t byte;
};

struct Half {
  std::uint16_t bits;
};

int widened(Bool value) { return value.byte != 0 ? 1 : 0; }

float widened(Half value) {
  const unsigned bits = value.bits;
  const auto exponent = static_cast<int>(bits >> 10U & 0x1FU);
  const unsigned mantissa = bits & 0x3FFU;
  float size = std::numeric_limits<float>::infinity();
  if (exponent < 0x1F) {
    const unsigned leading_one = exponent > 0 ? 0x400U : 0U;
    size = std::ldexp(static_cast<float>(leading_one | mantissa), std::max(exponent, 1) - 25);
  } else if (mantissa != 0) {
    size = std::numeric_limits<float>::quiet_NaN();
  }
  return bits >> 15U != 0 ? -size : size;
}

template <class Number>
auto widened(Number value) {
  return +value;  // Promotes a byte, so that it prints as a number.
}

template <class Number>
Label label_of(Number value) {
  if constexpr (std::is_floating_point_v<Number>) {
    return label_of_real(value);
  } else {
    return std::in_range<std::int64_t>(value) ? Label{.whole = static_cast<std::int64_t>(value)}
                                              : Label{.kind = Label::Kind::huge};
  }
}

std::uint64_t row_major_position(std::uint64_t stored, const NpyHeader& header) {
  if (!header.fortran_order) {
    return stored;
  }
  std::uint64_t position = 0;
  for (const std::uint64_t length : header.shape) {
    position = (position * length) + (stored % length);
    stored /= length;
  }
  return position;
}

/// `bytes` are whole elements, and `first` elements came before them.
template <class Element>
void add_elements(std::string_view bytes, std::uint64_t first, const NpyHeader& header,
                  Tally& tally) {
  for (std::size_t index = 0; index < bytes.size() / sizeof(Element); ++index) {
    std::array<char, sizeof(Element)> stored{};
    std::memcpy(stored.data(), &bytes[index * sizeof(Element)], sizeof(Element));
    if (header.swapped) {
      std::ranges::reverse(stored);
    }
    const auto value = widened(std::bit_cast<Element>(stored));
    if (!tally.add(label_of(value))) {
      const std::uint64_t position = row_major_position(first + index, header);
      if (tally.is_among_first(position)) {
        tally.record({position, fmt::format("{}", value)});
      }
    }
  }
}

struct ElementType {
  std::string_view code;
  std::string_view name;
  std::size_t size;
  int exact_bits;  ///< It holds every integer below 2 to this power.
  decltype(&add_elements<Bool>) add;
};

template <class Element>
constexpr ElementType type(std::string_view code, std::string_view name,
                           int exact_bits = std::numeric_limits<Element>::digits) {
  return {code, name, sizeof(Element), exact_bits, add_elements<Element>};
}

constexpr std::array element_types{
    type<Bool>("b1", "bool", 1),          type<std::int8_t>("i1", "int8"),
    type<std::int16_t>("i2", "int16"),    type<std::int32_t>("i4", "int32"),
    type<std::int64_t>("i8", "int64"),    type<std::uint8_t>("u1", "uint8"),
    type<std::uint16_t>("u2", "uint16"),  type<std::uint32_t>("u4", "uint32"),
    type<std::uint64_t>("u8", "uint64"),  type<Half>("f2", "float16", 11),
    type<float>("f4", "float32"),         type<double>("f8", "float64"),
    type<long double>("f16", "float128"),  // The machine's long double, as in NumPy.
};

std::int64_t largest_exact(const ElementType& element) {
  if (element.exact_bits >= std::numeric_limits<std::int64_t>::digits) {
    return std::numeric_limits<std::int64_t>::max();
  }
  const std::int64_t power = std::int64_t{1} << element.exact_bits;
  return element.code.starts_with('f') ? power : power - 1;
}

const ElementType& element_type(const std::string& code) {
  const auto* const found = std::ranges::find(element_types, code, &ElementType::code);
  if (found != element_types.end()) {
    return *found;
  }
  if (code.starts_with('O')) {
    throw std::runtime_error(
        "it holds pickled Python objects (dtype object); save array.astype('int64'), or "
        "numpy.concatenate(array) if its rows differ in length");
  }
  if (code.starts_with('U') || code.starts_with('S')) {
    throw std::runtime_error(
        "it holds strings, not class numbers; save the numbers that training uses, such as "
        "numpy.unique(array, return_inverse=True)[1]");
  }
  throw std::runtime_error(
      fmt::format("its dtype {} is not an integer, bool or float; save array.astype('int64')",
                  in_quotes(code)));
}

[[noreturn]] void refuse_as_truncated(std::uint64_t found, const NpyHeader& header) {
  throw std::runtime_error(fmt::format(
      "it is truncated: it has {} of the {} values that its header gives", found, header.elements));
}

}  // namespace

Reading read_npy(InputFile& file, const Options& options) {
  Tally tally(options);
  const NpyHeader header = peek_npy_header(file);
  const ElementType& element = element_type(header.type);
  if (file.size() >= header.size && (file.size() - header.size) / element.size < header.elements) {
    refuse_as_truncated((file.size() - header.size) / element.size, header);
  }

  std::uint64_t done = 0;
  std::string pending;
  std::size_t header_left = header.size;
  for (std::string_view piece; !(piece = file.next()).empty();) {
    const std::size_t skipped = std::min(header_left, piece.size());
    header_left -= skipped;
    pending += piece.substr(skipped);
    if (pending.size() > (header.elements - done) * element.size) {
      throw std::runtime_error(
          "more follows its array, as when numpy.save writes to one file twice; save each array "
          "to a file of its own");
    }
    element.add(pending, done, header, tally);
    done += pending.size() / element.size;
    pending.erase(0, pending.size() / element.size * element.size);
  }
  if (done < header.elements) {
    refuse_as_truncated(done, header);
  }
  std::vector<std::string> lengths(header.shape.size());
  std::ranges::transform(header.shape, lengths.begin(), [](auto each) { return concat(each); });
  Source source{.format = Format::npy,
                .description = concat(element.name, " of shape (", join(lengths, ", "),
                                      lengths.size() == 1 ? ",)" : ")")};
  source.array = ArraySource{std::string(element.name), header.shape, largest_exact(element)};
  return {.source = std::move(source),
          .tally = std::move(tally),
          .rows = header.shape.empty() ? 1 : header.shape.front()};
}

}  // namespace cufault::labels
