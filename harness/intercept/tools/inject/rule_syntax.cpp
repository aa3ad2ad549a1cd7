// Parses a rule's text.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/flag_values.hpp>
#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/inject/rule.hpp>

namespace cufault {
namespace {

[[noreturn]] void refuse_rule(const auto&... cause) {
  throw CommandError(exit_code::usage, concat(cause...));
}

std::uint64_t integer_value(std::string_view key, std::string_view text, std::uint64_t min) {
  const auto value = parse_number<std::uint64_t>(text);
  if (!value || *value < min) {
    refuse_value(key, concat("a whole number from ", min), text);
  }
  return *value;
}

/// "1.5ms" as {"1.5", "ms"}.
std::pair<std::string_view, std::string_view> number_and_unit(std::string_view text) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
  return {text.substr(0, end), text.substr(end)};
}

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
  const std::map<std::string_view, unsigned> shifts{{"", 0},     {"K", 10}, {"KiB", 10}, {"M", 20},
                                                    {"MiB", 20}, {"G", 30}, {"GiB", 30}};
  const auto [number, unit] = number_and_unit(text);
  const auto count = parse_number<std::uint64_t>(number);
  const auto shift = shifts.find(unit);
  if (!count || shift == shifts.end() || *count > (SizeRange{}.max >> shift->second)) {
    return std::nullopt;
  }
  return *count << shift->second;
}

void read_size(Rule& rule, std::string_view text) {
  const std::size_t dots = text.find("..");
  const std::string_view low = text.substr(0, dots);
  const std::string_view high = dots == std::string_view::npos ? low : text.substr(dots + 2);
  const auto min = low.empty() ? SizeRange{}.min : parse_bytes(low);
  const auto max = high.empty() ? SizeRange{}.max : parse_bytes(high);
  if (!min || !max || *min > *max || (low.empty() && high.empty())) {
    refuse_value("size", "bytes or a range of them, as 4000, 1M.., ..64K or 1M..2G", text);
  }
  rule.size = {*min, *max};
}

void read_delay(Rule& rule, std::string_view text) {
  const std::map<std::string_view, double> scales{{"us", 1}, {"ms", 1e3}, {"s", 1e6}};
  constexpr double hour = 3600e6;
  const auto [number, unit] = number_and_unit(text);
  const auto scale = scales.find(unit);
  const double microseconds =
      scale == scales.end() ? 0 : parse_number<double>(number).value_or(0) * scale->second;
  if (microseconds < 1 || microseconds > hour) {
    refuse_value("delay", "a time from 1us to 3600s, as 200us, 50ms or 1.5s", text);
  }
  rule.delay = std::chrono::microseconds(std::llround(microseconds));
}

void read_probability(Rule& rule, std::string_view text) {
  rule.probability = parse_number<double>(text).value_or(0);
  const bool is_probability = rule.probability > 0 && rule.probability <= 1;  // False for NaN.
  if (!is_probability) {
    refuse_value("p", "a probability above 0 and up to 1", text);
  }
}

void read_error(Rule& rule, std::string_view text) {
  const auto code = error_named(text);
  if (!code || *code == 0) {
    refuse_value("error",
                 concat("a CUDA error's number, its name (as cudaErrorLaunchFailure or "
                        "CUDA_ERROR_LAUNCH_FAILED), ",
                        one_of(error_nicknames())),
                 text);
  }
  rule.error = *code;
}

void read_nan(Rule& rule, std::string_view text) {
  const std::map<std::string_view, std::uint64_t> widths{
      {"", 4}, {"f16", 2}, {"bf16", 2}, {"f32", 4}, {"f64", 8}};
  const auto width = widths.find(text);
  if (width == widths.end()) {
    refuse_value("nan", "f16, bf16, f32 or f64", text);
  }
  rule.element_bytes = width->second;
}

void read_kernel(Rule& rule, std::string_view text) {
  if (text.empty()) {
    refuse_value("kernel", "a name, in which * stands for anything", text);
  }
  rule.kernel = text;
}

void read_nth(Rule& rule, std::string_view text) {
  rule.first = integer_value("nth", text, 1);
  rule.once = true;
}

struct Key {
  std::string_view name;
  void (*read)(Rule&, std::string_view);  ///< Null if it takes no value.
  std::set<CallKind> kinds{};             ///< Empty if it goes with all.

  [[nodiscard]] bool suits(CallKind kind) const { return kinds.empty() || kinds.contains(kind); }
};

std::vector<Key> keys_for(CallKind kind) {
  using enum CallKind;
  using Text = std::string_view;
  std::vector<Key> keys{
      {"kernel", read_kernel, {launch}},
      {"size", read_size, {alloc, copy}},
      {"to",
       [](Rule& rule, Text text) { rule.to = choice_value<Destination>("to", text); },
       {copy}},
      {"site", [](Rule& rule, Text text) { rule.site = site_value("site", text); }},
      {"nth", read_nth},
      {"from", [](Rule& rule, Text text) { rule.first = integer_value("from", text, 1); }},
      {"p", read_probability},
      {"seed", [](Rule& rule, Text text) { rule.seed = integer_value("seed", text, 0); }},
      {"error", read_error},
      {"assert", nullptr, {launch, copy, sync}},
      {"illegal-address", nullptr, {launch, copy, sync}},
      {"delay", read_delay},
      {"flip", nullptr, {copy, launch}},
      {"nan", read_nan, {copy, launch}},
      {"at", [](Rule& rule, Text text) { rule.at = integer_value("at", text, 0); }, {copy, launch}},
      {"arg",
       [](Rule& rule, Text text) { rule.argument = integer_value("arg", text, 1); },
       {launch}},
  };
  std::erase_if(keys, [&](const Key& key) { return !key.suits(kind); });
  return keys;
}

/// Returns the part's key.
std::string_view read_part(Rule& rule, std::string_view part) {
  const std::size_t equals = part.find('=');
  const std::string_view name = part.substr(0, equals);
  const std::vector<Key> keys = keys_for(rule.kind);
  const auto key = std::ranges::find(keys, name, &Key::name);
  if (key == keys.end() && !from_name<Effect>(part) && error_named(part)) {
    refuse_rule("an error is written as error=", part);
  }
  if (key == keys.end()) {
    std::vector<std::string> names(keys.size());
    std::ranges::transform(keys, names.begin(), &Key::name);
    refuse_value(name_of(rule.kind), one_of(names), name);
  }
  if (key->read != nullptr) {
    key->read(rule, equals == std::string_view::npos ? "" : part.substr(equals + 1));
  } else if (equals != std::string_view::npos) {
    refuse_rule(name, " takes no value");
  }
  return key->name;
}

void check_together(const Rule& rule, const std::set<std::string_view>& given) {
  if (std::ranges::count_if(given, [](auto key) { return from_name<Effect>(key).has_value(); }) >
      1) {
    refuse_rule("a rule has one effect; give another rule for the second");
  }
  if (given.contains("nth") && (given.contains("from") || given.contains("p"))) {
    refuse_rule("nth picks one call, so it cannot be combined with from or p");
  }
  for (const char* const key : {"at", "arg"}) {
    if (given.contains(key) && !corrupts_data(rule.effect)) {
      refuse_rule(key, " goes with flip or nan");
    }
  }
}

Rule read_rule(std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  const auto kind = from_name<CallKind>(text.substr(0, colon));
  if (!kind) {
    refuse_rule("a rule is CALL or CALL:PART,PART..., where CALL is ",
                one_of(all_names<CallKind>()));
  }
  Rule rule{.text = std::string(text), .kind = *kind, .error = default_error(*kind)};
  std::set<std::string_view> given;
  for (const std::string& part : split(text.substr(std::min(colon + 1, text.size())), ',')) {
    const std::string_view key = read_part(rule, part);
    if (!given.insert(key).second) {
      refuse_rule(key, " is given twice");
    }
    rule.effect = from_name<Effect>(key).value_or(rule.effect);
  }
  check_together(rule, given);
  return rule;
}

}  // namespace

Rule parse_rule(std::string_view text) {
  try {
    return read_rule(text);
  } catch (const CommandError& cause) {
    refuse_rule("bad rule '", text, "': ", cause.what());
  }
}

}  // namespace cufault
