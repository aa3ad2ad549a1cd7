#include "secret_patterns.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

namespace cufault {
namespace {

// Each list has a space on both sides of every word.

/// Without "CUDA_". Whole names, because a secret's name may begin like a setting's.
constexpr std::string_view cuda_setting_names =
    " ARCH ARCH_LIST ARCHITECTURES AUTO_BOOST BINARY_LOADER_THREAD_COUNT CACHE_DISABLE"
    " CACHE_MAXSIZE CACHE_PATH COREDUMP_FILE COREDUMP_GENERATION_FLAGS COREDUMP_PIPE"
    " COREDUMP_SHOW_PROGRESS DEVICE_DEFAULT_PERSISTING_L2_CACHE_PERCENTAGE_LIMIT"
    " DEVICE_MAX_CONNECTIONS DEVICE_MAX_COPY_CONNECTIONS DEVICE_ORDER DEVICE_WAITS_ON_EXCEPTION"
    " DISABLE_JIT DISABLE_PERF_BOOST DISABLE_PTX_JIT DRIVER_VERSION ENABLE_COREDUMP_ON_EXCEPTION"
    " ENABLE_CPU_COREDUMP_ON_EXCEPTION ENABLE_LIGHTWEIGHT_COREDUMP ENABLE_USER_TRIGGERED_COREDUMP"
    " FABRIC_INIT_TIMEOUT_MS FORCE_JIT FORCE_PRELOAD_LIBRARIES FORCE_PTX_JIT"
    " GRAPHS_USE_NODE_PRIORITY HOME INJECTION32_PATH INJECTION64_PATH LAUNCH_BLOCKING LOG_FILE"
    " MANAGED_FORCE_DEVICE_ALLOC MODULE_DATA_LOADING MODULE_LOADING MPS_ACTIVE_THREAD_PERCENTAGE"
    " MPS_CLIENT_PRIORITY MPS_ENABLE_PER_CTX_DEVICE_MULTIPROCESSOR_PARTITIONING MPS_LOG_DIRECTORY"
    " MPS_PINNED_DEVICE_MEM_LIMIT MPS_PIPE_DIRECTORY PATH ROOT SCALE_LAUNCH_QUEUES"
    " TOOLKIT_ROOT_DIR VERSION VISIBLE_DEVICES ";

/// These mark a secret anywhere in a name, and also as the end of a word, as in PGPASSWORD.
constexpr auto secret_words = std::to_array<std::string_view>(
    {"token",      "secret",      "secrets",     "password",  "passwd",    "passphrase",
     "credential", "credentials", "apikey",      "accesskey", "secretkey", "privatekey",
     "accountkey", "authkey",     "creds",       "passwords", "apikeys",   "accesskeys",
     "apitokens",  "authtokens",  "accesstokens"});
constexpr std::string_view secret_last_words =
    " key pass pwd pw auth authorization bearer cookie pat jwt sig signature webhook ";
/// --eos-token and --sort-key hold no secret.
constexpr std::string_view harmless_words_before =
    " eos bos pad unk mask sep cls stop start end first next max min num per no sort label text"
    " input output target cache group metric primary public forward backward single multi two ";
/// Nor does --token-file.
constexpr std::string_view harmless_last_words =
    " file path dir name id ids type len length count size limit budget env stdin endpoint ";
constexpr std::string_view harmless_values = " true false none null yes no on off ";

constexpr auto token_prefixes = std::to_array<std::string_view>(
    {"hf_",      "ghp_",  "gho_",  "ghu_",      "ghs_",      "ghr_", "github_pat_", "glpat-",
     "sk-",      "xoxb-", "xoxp-", "AKIA",      "ASIA",      "AIza", "ya29.",       "nvapi-",
     "sk_live_", "pypi-", "npm_",  "dckr_pat_", "wandb_v1_", "eyJ"});

/// Where a name is weak evidence, a shorter value is taken for a setting.
constexpr std::size_t min_likely_secret = 8;

bool is_listed(std::string_view list, std::string_view word) {
  return word.find(' ') == std::string_view::npos &&
         list.find(' ' + std::string(word) + ' ') != std::string_view::npos;
}

bool is_alphanumeric(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }
bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_name_letter(char letter) {
  return is_alphanumeric(letter) || letter == '_' || letter == '-' || letter == '.';
}

/// "--wandb.apiKey2" has the words wandb, api and key.
std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  char previous = ' ';
  for (const char letter : name) {
    if (std::isalpha(static_cast<unsigned char>(letter)) == 0) {
      previous = ' ';
      continue;
    }
    if (previous == ' ' || (is_capital(letter) && !is_capital(previous))) {
      words.emplace_back();
    }
    words.back() += static_cast<char>(std::tolower(letter));
    previous = letter;
  }
  return words;
}

/// A switch, or a reference such as $HF_TOKEN or $(cat file).
bool is_harmless_value(std::string_view value) {
  constexpr std::string_view reference = "${}:?_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  std::string lower(value);
  std::ranges::transform(lower, lower.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return value.empty() || is_listed(harmless_values, lower) || value.starts_with("$(") ||
         (value.starts_with('$') && value.find_first_not_of(reference) == std::string_view::npos);
}

/// A short number or lower-case word, as in `--token-dropout 0.25` or `--token-mode fast`.
bool looks_like_setting(std::string_view value) {
  const auto has_only = [&](std::string_view allowed) {
    return value.find_first_not_of(allowed) == std::string_view::npos;
  };
  return value.size() < min_searched_secret ||
         (value.size() < min_likely_secret &&
          (has_only("0123456789.e-") || has_only("abcdefghijklmnopqrstuvwxyz_-")));
}

/// A prefix, and then a long run of letters and digits, which hf_hub_download_timeout lacks.
bool has_token_shape(std::string_view word) {
  const auto starts_word = [&](std::string_view prefix) { return word.starts_with(prefix); };
  if (word.size() < 20 || std::ranges::none_of(token_prefixes, starts_word)) {
    return false;
  }
  std::size_t run = 0;
  return std::ranges::any_of(word, [&](char letter) {
    run = is_alphanumeric(letter) ? run + 1 : 0;
    return run >= 16 || (run > 0 && is_capital(letter) && !is_capital(word.front()));
  });
}

std::size_t skip_any(std::string_view text, std::size_t at, std::string_view skipped) {
  return std::min(text.find_first_not_of(skipped, at), text.size());
}

/// The value that begins at `at`, without its quotes.
SecretSpan value_at(std::string_view text, std::size_t at) {
  for (const std::string_view quote : {"\\\"", "\"", "'"}) {
    if (text.substr(at).starts_with(quote)) {
      const std::size_t begin = at + quote.size();
      std::size_t end = begin;
      while (end < text.size() && !text.substr(end).starts_with(quote)) {
        end += text[end] == '\\' && quote == "\"" ? 2U : 1U;
      }
      return {begin, std::min(end, text.size())};
    }
  }
  std::size_t end = at;
  while (end < text.size() &&
         std::string_view(" \t\r\n;&|\"'").find(text[end]) == std::string::npos) {
    end += text[end] == '\\' ? 2U : 1U;
  }
  return {at, std::min(end, text.size())};
}

/// As value_at(), without the scheme that starts the value of an Authorization header.
SecretSpan credential_at(std::string_view text, std::size_t at) {
  SecretSpan span = value_at(text, at);
  for (const std::string_view scheme : {"Bearer ", "bearer ", "Basic ", "Token ", "token "}) {
    if (text.substr(span.begin).starts_with(scheme)) {
      return value_at(text, span.begin + scheme.size());
    }
  }
  return span;
}

/// What joins a name to its value.
struct Separator {
  char sign;          ///< '=', ':', or ' ' for a flag whose value is the next word.
  std::size_t value;  ///< Where the value begins, with its quote.
};

/// For `name=value`, `--name value`, `Name: value` and `"name": "value"`. `at` is the name's end.
std::optional<Separator> find_separator(bool is_flag, std::string_view text, std::size_t at) {
  const std::size_t sign = skip_any(text, skip_any(text, at, "\\\"'"), " ");
  if (sign < text.size() && (text[sign] == '=' || text[sign] == ':')) {
    return Separator{text[sign], skip_any(text, sign + 1, " ")};
  }
  const std::size_t value = skip_any(text, at, " \t,\"'");
  if (!is_flag || value == at) {
    return std::nullopt;
  }
  const bool is_quoted = text[value - 1] == '"' || text[value - 1] == '\'';
  return Separator{' ', is_quoted ? value - 1 : value};
}

void find_value_of(std::string_view name, std::string_view text, std::size_t at,
                   std::vector<SecretSpan>& found) {
  const bool is_flag = name.starts_with('-') || name == "Bearer";
  const bool takes_login = name == "-u" || name == "--user";
  const std::optional<Separator> separator = find_separator(is_flag, text, at);
  // The value's end is looked for only after a likely name, so that the scan stays linear.
  if (!separator || (!takes_login && !is_secret(name, "any long value"))) {
    return;
  }
  const bool is_variable = separator->sign == '=';
  if (!is_variable && (name.starts_with("CUDA_") || name == "PASS")) {
    return;  // The name of a CUDA error, or a test's result.
  }
  const SecretSpan span = credential_at(text, separator->value);
  const std::string_view value = text.substr(span.begin, span.end - span.begin);
  if (takes_login) {
    if (const std::size_t colon = value.find(':'); colon < value.size() - 1 && !value.empty()) {
      found.push_back({span.begin + colon + 1, span.end, "password"});
    }
  } else if (is_secret(name, value) && (separator->sign != ' ' || !value.starts_with("--")) &&
             (is_variable || is_flag || value.size() >= min_likely_secret)) {
    found.push_back({span.begin, span.end, std::string(name)});
  }
}

/// For `user:password@host` and `token@host`, which begin at `at`.
void find_url_login(std::string_view scheme, std::string_view text, std::size_t at,
                    std::vector<SecretSpan>& found) {
  const std::string_view rest = text.substr(at, text.find_first_of(" \t\r\n\"'", at) - at);
  std::size_t end = rest.substr(0, rest.find('/')).rfind('@');
  const std::size_t colon = rest.find(':');
  if (end == std::string_view::npos && colon < rest.find('/') &&
      rest.find_first_not_of("0123456789", colon + 1) != rest.find('/')) {
    end = rest.find('@');  // No port follows the colon, so the slash is part of a password.
  }
  const std::size_t begin = colon < end ? colon + 1 : 0;
  // Over HTTP a lone user is a token. Elsewhere a short one is an account, as in ssh://git@host.
  const bool is_credential =
      begin > 0 || scheme.starts_with("http") || end >= 2 * min_likely_secret;
  if (end != std::string_view::npos && is_credential &&
      !is_harmless_value(rest.substr(begin, end - begin))) {
    found.push_back({at + begin, at + end, "url_password"});
  }
}

}  // namespace

bool is_cuda_setting(std::string_view name) {
  return name.starts_with("CUDA_") && is_listed(cuda_setting_names, name.substr(5));
}

bool is_secret(std::string_view name, std::string_view value) {
  const std::vector<std::string> words = words_of_name(name);
  if (words.empty() || name == "PWD" || is_harmless_value(value)) {
    return false;
  }
  if (name.starts_with("CUDA_") && value.size() >= min_searched_secret) {
    return !is_cuda_setting(name);
  }
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string before = index > 0 ? words[index - 1] : "";
    const std::string pair = before + words[index];
    const bool is_last = index + 1 == words.size();
    const bool is_marked =
        std::ranges::any_of(secret_words, [&](auto word) { return pair.ends_with(word); }) ||
        (is_last && is_listed(secret_last_words, words[index]));
    const bool is_ambiguous = !pair.ends_with("password") && !pair.ends_with("secret");
    if (is_marked && !(is_ambiguous && is_listed(harmless_words_before, before)) &&
        (is_last ||
         (!looks_like_setting(value) && !is_listed(harmless_last_words, words.back())))) {
      return true;
    }
  }
  return false;
}

std::vector<SecretSpan> find_secrets(std::string_view text) {
  std::vector<SecretSpan> found;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at;
    while (end < text.size() && is_name_letter(text[end])) {
      ++end;
    }
    const std::string_view word = text.substr(at, end - at);
    if (has_token_shape(word)) {
      found.push_back({at, end, "token"});
    } else if (text.substr(end).starts_with("://")) {
      find_url_login(word, text, end + 3, found);
    } else if (word.starts_with("KEY-----") && text.substr(0, at).ends_with("PRIVATE ")) {
      const std::size_t last = std::min(text.find("-----END", end), text.size());
      found.push_back({end, last, "private_key"});
      end = last + std::string_view("-----END OPENSSH PRIVATE K").size();
    } else if (!word.empty()) {
      find_value_of(word, text, end, found);
      end = std::max(end, found.empty() ? 0 : found.back().end);
    }
    at = std::max(end, at + 1);
  }
  return found;
}

}  // namespace cufault
