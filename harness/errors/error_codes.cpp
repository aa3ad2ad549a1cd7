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
std::string normalised(std::string_view name) {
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

constexpr auto other_names = std::to_array<ErrorAlias>({
    {2, "CUDA_ERROR_OUT_OF_MEMORY"},
    {3, "CUDA_ERROR_NOT_INITIALIZED"},
    {4, "CUDA_ERROR_DEINITIALIZED"},
    {46, "CUDA_ERROR_DEVICE_UNAVAILABLE"},
    {200, "CUDA_ERROR_INVALID_IMAGE"},
    {201, "CUDA_ERROR_INVALID_CONTEXT"},
    {205, "CUDA_ERROR_MAP_FAILED"},
    {206, "CUDA_ERROR_UNMAP_FAILED"},
    {209, "CUDA_ERROR_NO_BINARY_FOR_GPU"},
    {216, "CUDA_ERROR_CONTEXT_ALREADY_IN_USE"},
    {400, "CUDA_ERROR_INVALID_HANDLE"},
    {500, "CUDA_ERROR_NOT_FOUND"},
    {708, "CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE"},
    {719, "CUDA_ERROR_LAUNCH_FAILED"},
    {201, "cudaErrorDeviceUninitilialized"},  // As CUDA 10.1 spelt it.
});

constexpr auto other_messages = std::to_array<ErrorAlias>({
    {27, "read as normalized float not supported for 32-bit non float type"},
    {46, "all CUDA-capable devices are busy or unavailable"},
});

struct Renumbering {
  int number;
  int code;
};

/// As the runtime of CUDA 9.2 names its numbers. Those that stayed are left out.
constexpr auto renumberings = std::to_array<Renumbering>({
    {1, 52},   {4, 719},  {5, 53},   {6, 702},  {7, 701},  {8, 98},   {10, 101}, {11, 1},
    {14, 205}, {15, 206}, {29, 4},   {30, 999}, {33, 400}, {34, 600}, {36, 708}, {38, 100},
    {39, 214}, {40, 302}, {41, 303}, {42, 215}, {47, 200}, {48, 209}, {50, 704}, {51, 705},
    {54, 216}, {55, 5},   {56, 6},   {57, 7},   {58, 8},   {59, 710}, {60, 711}, {61, 712},
    {62, 713}, {63, 304}, {64, 217}, {70, 800}, {71, 801}, {72, 714}, {73, 715}, {74, 716},
    {75, 717}, {76, 718}, {77, 700}, {78, 218}, {79, 219}, {80, 220}, {81, 221}, {82, 720},
});

}  // namespace

bool is_kernel_fault(int code) { return effect_of(code) == ErrorEffect::kernel_fault; }

bool is_sticky(int code) { return effect_of(code) != ErrorEffect::passing; }

std::optional<int> error_named(std::string_view text) {
  if (const auto number = parse_number(text)) {
    return *number >= 0 && *number < 1000 ? number : std::nullopt;
  }
  const std::string wanted = normalised(text);
  for (const ErrorFacts& facts : error_table()) {
    if (normalised(facts.name) == wanted) {
      return facts.code;
    }
  }
  for (const auto table : {other_error_names(), std::span<const ErrorAlias>(nicknames)}) {
    for (const auto& [code, name] : table) {
      if (normalised(name) == wanted) {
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

std::span<const ErrorAlias> other_error_names() { return other_names; }

std::span<const ErrorAlias> other_error_messages() { return other_messages; }

int code_for_old_number(int number) {
  const auto* const found = std::ranges::find(renumberings, number, &Renumbering::number);
  return found == renumberings.end() ? 0 : found->code;
}

}  // namespace cufault
