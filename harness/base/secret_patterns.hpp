#pragma once

#include <string>
#include <string_view>
#include <vector>

// What a secret looks like.

namespace cufault {

/// A shorter secret is replaced only beside its name: it would match too much other text.
inline constexpr std::size_t min_searched_secret = 4;

struct SecretSpan {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string name{};  ///< The name of the flag, variable or header whose value is the secret.
};

bool is_cuda_setting(std::string_view name);

/// Whether a flag, variable or key of this name holds a secret, if this is its value.
bool is_secret(std::string_view name, std::string_view value);

/// In a shell command or a program's output. The spans may overlap.
std::vector<SecretSpan> find_secrets(std::string_view text);

}  // namespace cufault
