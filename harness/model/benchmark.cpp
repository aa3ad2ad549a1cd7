#include <algorithm>
#include <set>

#include <cufault/base/text.hpp>
#include <cufault/model/benchmark.hpp>

namespace cufault {
namespace {

template <class T>
bool has_repeats(const std::vector<T>& values) {
  return std::set(values.begin(), values.end()).size() != values.size();
}

std::optional<std::string> find_defect(const BenchmarkInfo& info) {
  if (auto defect = find_name_defect(info.name)) {
    return defect;
  }
  for (const std::string& variant : info.variants) {
    if (const auto defect = find_name_defect(variant)) {
      return concat("has a variant '", variant, "', which ", *defect);
    }
    if (variant == control_variant) {
      return "lists the variant 'control', which cufault adds by itself";
    }
  }
  if (info.variants.empty() || info.variants.front() == blocking_variant) {
    return "needs a baseline as the first of its .variants";
  }
  if (info.modes.empty()) {
    return "has no .modes";
  }
  if (has_repeats(info.variants) || has_repeats(info.modes)) {
    return "lists a variant or a mode twice";
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_defect(const std::vector<BenchmarkInfo>& benchmarks) {
  std::set<std::string_view> names;
  for (const BenchmarkInfo& info : benchmarks) {
    const auto defect = names.insert(info.name).second ? find_defect(info) : "is there twice";
    if (defect) {
      return concat("benchmark '", info.name, "' ", *defect);
    }
  }
  return std::nullopt;
}

}  // namespace cufault
