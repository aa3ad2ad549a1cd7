#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>

#include <cufault/shake/values.hpp>

namespace cufault {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct FloatFormat {
  std::size_t bytes;
  double tolerance;  ///< For a sum in another order, against the buffer's typical value.
  double min_normal;
};

FloatFormat format_of(FloatType type) {
  constexpr auto formats = std::to_array<FloatFormat>({{2, 0x1p-7, 0x1p-24},
                                                       {2, 0x1p-4, 0x1p-126},
                                                       {4, 0x1p-11, 0x1p-126},
                                                       {8, 0x1p-30, 0x1p-1022}});
  return formats.at(static_cast<std::size_t>(type));
}

template <class Word>
std::vector<Word> words_in(std::string_view bytes) {
  std::vector<Word> words(bytes.size() / sizeof(Word));
  std::copy_n(bytes.begin(), words.size() * sizeof(Word), reinterpret_cast<char*>(words.data()));
  return words;
}

double from_f16(std::uint16_t bits) {
  const int exponent = (bits >> 10U) & 0x1F;
  const int fraction = bits & 0x3FF;
  const double magnitude =
      std::ldexp(exponent > 0 ? 1024 + fraction : fraction, std::max(exponent, 1) - 25);
  return (bits >> 15U != 0 ? -1 : 1) * (exponent < 0x1F ? magnitude : infinity);
}

/// Empty if the bytes cannot be of that type.
std::vector<double> floats_in(std::string_view bytes, FloatType type) {
  if (bytes.size() % format_of(type).bytes != 0) {
    return {};
  }
  if (type == FloatType::f64) {
    return words_in<double>(bytes);
  }
  if (type == FloatType::f32) {
    const std::vector<float> floats = words_in<float>(bytes);
    return {floats.begin(), floats.end()};
  }
  std::vector<double> values;
  for (const std::uint16_t bits : words_in<std::uint16_t>(bytes)) {
    values.push_back(type == FloatType::f16 ? from_f16(bits)
                                            : std::bit_cast<float>(std::uint32_t{bits} << 16U));
  }
  return values;
}

/// Small integers would pass for floats that are all close together.
bool looks_like_integers(std::string_view bytes) {
  return bytes.size() % 4 == 0 && std::ranges::all_of(words_in<std::int32_t>(bytes), [](auto word) {
           constexpr std::int32_t limit = 1 << 23;
           return -limit < word && word < limit;
         });
}

bool is_rounding(std::string_view one, std::string_view other, FloatType type) {
  const FloatFormat format = format_of(type);
  const std::vector<double> first = floats_in(one, type);
  const std::vector<double> second = floats_in(other, type);
  double sum = 0;
  double count = 0;
  for (const double value : first) {
    sum += std::isfinite(value) ? std::abs(value) : 0;
    count += value != 0 ? 1 : 0;
  }
  const double typical = std::max(sum / std::max(count, 1.0), format.min_normal);
  for (std::size_t index = 0; index < first.size(); ++index) {
    const std::size_t at = index * format.bytes;
    const double limit = format.tolerance * (std::abs(first[index]) + typical);
    const bool is_close = std::isfinite(limit) && std::abs(first[index] - second[index]) <= limit;
    if (!is_close && one.substr(at, format.bytes) != other.substr(at, format.bytes)) {
      return false;
    }
  }
  return !first.empty();
}

bool is_permutation(std::string_view one, std::string_view other) {
  std::vector<std::uint32_t> first = words_in<std::uint32_t>(one);
  std::vector<std::uint32_t> second = words_in<std::uint32_t>(other);
  std::ranges::sort(first);
  std::ranges::sort(second);
  return one.size() % 4 == 0 && first == second;
}

/// The largest difference against the largest value, which is at most 2 between finite values.
double distance(const std::vector<double>& one, const std::vector<double>& other) {
  double largest = std::numeric_limits<double>::min();
  double difference = 0;
  for (std::size_t index = 0; index < std::min(one.size(), other.size()); ++index) {
    if (std::isfinite(one[index]) != std::isfinite(other[index])) {
      return infinity;
    }
    if (std::isfinite(one[index])) {
      largest = std::max({largest, std::abs(one[index]), std::abs(other[index])});
      difference = std::max(difference, std::abs((one[index] / 2) - (other[index] / 2)));
    }
  }
  return 2 * (difference / largest);
}

/// Each process's bytes against the nearest of the other run's.
double distance(const std::vector<std::string>& one, const std::vector<std::string>& other,
                FloatType type) {
  double farthest = 0;
  for (const std::string& bytes : one) {
    double nearest = infinity;
    for (const std::string& each : other) {
      nearest = std::min(nearest, distance(floats_in(bytes, type), floats_in(each, type)));
    }
    farthest = std::max(farthest, nearest);
  }
  return farthest;
}

}  // namespace

ValuesKey key_of(const Trace& trace, const TraceEntry& entry) {
  return {trace.id_of(entry.site), entry.occurrence, entry.offset};
}

Values read_values(const std::filesystem::path& folder) {
  Values values;
  for (const std::filesystem::path& path : numbered_files(folder, ValuesHeader::file_prefix)) {
    std::ifstream file(path);
    const std::uintmax_t file_bytes = file_size(path);
    for (ValuesHeader header;
         file.read(reinterpret_cast<char*>(&header), sizeof header) && header.bytes < file_bytes;) {
      std::string bytes(header.bytes, '\0');
      if (file.read(bytes.data(), std::ssize(bytes))) {
        values[{header.site, header.occurrence, header.offset}].push_back(std::move(bytes));
      }
    }
  }
  return values;
}

Deviation deviation_between(std::string_view one, std::string_view other, DeclaredType type) {
  if (one == other || one.size() != other.size()) {
    return one == other ? Deviation::none : Deviation::gross;
  }
  const auto fits = [&](FloatType each) {
    return (type.is_known ? type.type == each : !looks_like_integers(one)) &&
           is_rounding(one, other, each);
  };
  if (std::ranges::any_of(all_values<FloatType>(), fits)) {
    return Deviation::rounding;
  }
  return is_permutation(one, other) ? Deviation::permutation : Deviation::gross;
}

Deviation deviation_between(const Values& one, const Values& other, const ValuesKey& key,
                            DeclaredType type) {
  if (!one.contains(key) || !other.contains(key)) {
    return Deviation::none;
  }
  Deviation largest = Deviation::none;
  for (const std::string& bytes : one.at(key)) {
    Deviation smallest = Deviation::gross;
    for (const std::string& each : other.at(key)) {
      smallest = std::min(smallest, deviation_between(bytes, each, type));
    }
    largest = std::max(largest, smallest);
  }
  return largest;
}

std::optional<ValuesKey> find_outlier(const Values& run, std::span<const Values> references,
                                      bool only_non_finite) {
  constexpr double min_distance = 0.05;
  constexpr double times_the_spread = 50;
  constexpr double max_spread = 0.1;  // Beyond it, the bytes are hardly of that type.
  // Training drifts further apart with each step, so a site's spread never shrinks.
  std::map<std::pair<std::uint64_t, FloatType>, double> spreads;
  for (const auto& [key, bytes] : run) {
    const auto has_key = [&key = key](const Values& each) { return each.contains(key); };
    if (!std::ranges::all_of(references, has_key) ||
        looks_like_integers(references.front().at(key).front())) {
      continue;
    }
    const std::vector<std::string>& first = references.front().at(key);
    bool is_non_finite = true;
    std::optional<bool> is_far;
    for (const FloatType type : all_values<FloatType>()) {
      if (first.front().size() % format_of(type).bytes != 0) {
        continue;
      }
      double& spread = spreads[{key.site, type}];
      for (const Values& other : references.subspan(1)) {
        spread = std::max(spread, distance(other.at(key), first, type));
      }
      const double found = distance(bytes, first, type);
      is_non_finite = is_non_finite && found == infinity;
      if (spread < max_spread) {
        is_far = is_far.value_or(true) && found > std::max(min_distance, times_the_spread * spread);
      }
    }
    const bool has_type = first.front().size() % 2 == 0;
    if (has_type && (is_non_finite || (!only_non_finite && is_far.value_or(false)))) {
      return key;
    }
  }
  return std::nullopt;
}

}  // namespace cufault
