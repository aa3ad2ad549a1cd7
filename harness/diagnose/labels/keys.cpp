#include "keys.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>

#include <cufault/base/text.hpp>

#include "fields.hpp"

namespace cufault::labels {
namespace {

constexpr std::size_t max_keys_named = 8;

// These are in the form that simplified() returns.
constexpr auto usual_names = std::to_array<std::string_view>(
    {"label",   "labels",  "labelid",  "labelids", "labelidx",   "labelindex", "class",
     "classes", "classid", "classids", "classidx", "classindex", "classlabel", "classlabels",
     "cls",     "clsid",   "target",   "targets",  "category",   "categoryid"});
/// They count only where there is no usual name.
constexpr auto fallback_names = std::to_array<std::string_view>(
    {"y", "classname", "labelname", "categoryname", "goldlabel", "ner", "nertag", "nertags"});
/// Beside one of these, y is a coordinate.
constexpr auto coordinate_names = std::to_array<std::string_view>(
    {"x", "z", "w", "h", "width", "height", "cx", "x0", "x1", "x2", "xmin", "xcenter"});

bool is_among(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

std::string_view last_part(std::string_view name) { return name.substr(name.rfind('.') + 1); }

std::string quoted_keys(const std::vector<Key>& keys) {
  std::vector<std::string> names(keys.size());
  std::ranges::transform(keys, names.begin(), [](const Key& key) { return in_quotes(key.name); });
  return first_few(names, max_keys_named);
}

}  // namespace

std::string simplified(std::string_view name) {
  std::string simple = lower_case(name);
  std::erase_if(simple, [](char each) {
    return each == ' ' || each == '_' || each == '-' || each == '.' || each == '#';
  });
  return simple;
}

bool may_be_label_key(std::string_view name, const std::optional<std::string>& wanted) {
  const std::string simple = simplified(name);
  return wanted ? simple == simplified(*wanted) || simple == simplified(last_part(*wanted))
                : is_among(usual_names, simple) || is_among(fallback_names, simple);
}

std::vector<std::size_t> label_keys(const std::vector<std::string>& names,
                                    const std::optional<std::string>& wanted) {
  const auto where = [&](auto matches) {
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (matches(names[index], simplified(names[index]))) {
        found.push_back(index);
      }
    }
    return found;
  };
  if (wanted) {
    const auto exact = where([&](auto& name, auto&&) { return name == *wanted; });
    const std::string goal = simplified(*wanted);
    return exact.empty() && !goal.empty()
               ? where([&](auto&, auto&& simple) { return simple == goal; })
               : exact;
  }
  const auto usual = where([](auto&, auto&& simple) { return is_among(usual_names, simple); });
  const bool has_coordinates =
      !where([](auto&, auto&& simple) { return is_among(coordinate_names, simple); }).empty();
  return !usual.empty() ? usual : where([&](auto&, auto&& simple) {
    return is_among(fallback_names, simple) && (simple != "y" || !has_coordinates);
  });
}

std::size_t choose_key(const std::vector<Key>& keys, const std::optional<std::string>& wanted,
                       std::string_view noun) {
  std::vector<std::string> names(keys.size());
  std::ranges::transform(keys, names.begin(), &Key::name);
  std::vector<std::size_t> found = wanted ? label_keys(names, wanted) : std::vector<std::size_t>{};
  if (found.empty()) {
    std::ranges::transform(keys, names.begin(), [](const Key& key) { return last_part(key.name); });
    found = label_keys(names, wanted);
  }
  if (found.empty()) {
    throw std::runtime_error(concat(
        "it has no ", noun, " ", wanted ? in_quotes(*wanted) : "with a usual name for labels",
        keys.empty() ? "" : concat("; choose one of ", quoted_keys(keys), " with --column")));
  }
  // A class's name may be beside its number.
  const auto is_numeric = [&](std::size_t index) { return keys[index].is_numeric; };
  if (found.size() > 1 && std::ranges::count_if(found, is_numeric) == 1) {
    return *std::ranges::find_if(found, is_numeric);
  }
  if (found.size() > 1) {
    std::vector<Key> rivals(found.size());
    std::ranges::transform(found, rivals.begin(), [&](std::size_t index) { return keys[index]; });
    throw std::runtime_error(
        concat("each of ", quoted_keys(rivals), " may hold the labels; choose one with --column"));
  }
  return found.front();
}

ArrayRole role_of_array(std::string_view name) {
  static const RE2 labels(
      "(^|[^a-z])((train|val|valid|test)?(ys?|labels?|targets?)(train|val|valid|test)?|"
      "masks?|annotations?|segs?|segmentations?|gts?|cls)($|[^a-z])",
      RE2::Latin1);
  static const RE2 inputs(
      "(^|[^a-z])((train|val|valid|test)?(xs?|(jpeg)?images?|imgs?)(train|val|valid|test)?|"
      "features?|inputs?|embeddings?)($|[^a-z])",
      RE2::Latin1);
  static const RE2 neither("attention|names?($|[^a-z])", RE2::Latin1);
  const std::string lower = lower_case(name);
  if (RE2::PartialMatch(lower, neither)) {
    return ArrayRole::inputs;
  }
  if (RE2::PartialMatch(lower, labels)) {
    return ArrayRole::labels;
  }
  return RE2::PartialMatch(lower, inputs) ? ArrayRole::inputs : ArrayRole::unknown;
}

}  // namespace cufault::labels
