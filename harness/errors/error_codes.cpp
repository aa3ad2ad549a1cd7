#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <string_view>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/errors/error_table.hpp>

namespace cufault {
namespace {

constexpr auto nicknames = std::to_array<ErrorAlias>({
    {2, "oom"},
    {214, "ecc"},
    {999, "off-bus"},  // It has no code of its own.
    {702, "launch-timeout"},
    {803, "driver-mismatch"},
});

/// "launchfailed" for "CUDA_ERROR_LAUNCH_FAILED".
std::string essence(std::string_view name) {
  constexpr std::string_view prefix = "cudaerror";
  std::string letters;
  for (const char letter : name) {
    if (letter != '_' && letter != '-') {
      letters += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
  }
  return letters.starts_with(prefix) ? letters.substr(prefix.size()) : letters;
}

ErrorEffect effect_of(int code) {
  const ErrorFacts* const facts = find_error(code);
  return facts == nullptr ? ErrorEffect::passing : facts->effect;
}

}  // namespace

bool is_kernel_fault(int code) { return effect_of(code) == ErrorEffect::kernel_fault; }

bool is_sticky(int code) { return effect_of(code) != ErrorEffect::passing; }

std::optional<int> error_named(std::string_view text) {
  if (const auto number = parse_number(text)) {
    return *number >= 0 && *number < 1000 ? number : std::nullopt;
  }
  const std::string wanted = essence(text);
  for (const ErrorFacts& facts : error_table()) {
    if (essence(facts.name) == wanted) {
      return facts.code;
    }
  }
  for (const auto table : {other_error_names(), std::span<const ErrorAlias>(nicknames)}) {
    for (const auto& [code, name] : table) {
      if (essence(name) == wanted) {
        return code;
      }
    }
  }
  return std::nullopt;
}

std::vector<std::string> error_nicknames() {
  std::vector<std::string> names(nicknames.size());
  std::ranges::transform(nicknames, names.begin(), &ErrorAlias::text);
  return names;
}

std::string error_name(int code) {
  const ErrorFacts* const facts = find_error(code);
  return facts == nullptr ? concat("cudaError(", code, ")") : std::string(facts->name);
}

}  // namespace cufault
