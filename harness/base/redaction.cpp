#include <algorithm>
#include <cctype>
#include <tuple>

#include <cufault/base/redaction.hpp>
#include <cufault/base/text.hpp>

#include "secret_patterns.hpp"

namespace cufault {
namespace {

using NamesOfSecrets = std::map<std::string, std::string, std::less<>>;

constexpr const char* redacted = "<redacted>";

/// A flag's value may be the next argument, and extends to the end of its argument.
std::vector<SecretSpan> find_in_argument(const std::string& previous, const std::string& word) {
  std::vector<SecretSpan> found = find_secrets(word);
  const bool follows_flag =
      previous.starts_with('-') && previous.find_first_of("= ") == std::string::npos;
  const bool is_script = follows_flag && previous.ends_with('c') && !previous.starts_with("--");
  const std::size_t equals = word.find('=');
  const std::size_t colon = word.find(':');
  if (follows_flag && !word.starts_with("--") && is_secret(previous, word)) {
    found.push_back({0, word.size(), previous});
  } else if ((previous == "-u" || previous == "--user") && colon < word.size() - 1 &&
             !word.empty()) {
    found.push_back({colon + 1, word.size(), "password"});
  } else if (!is_script && equals < word.find_first_of(" :/") &&
             is_secret(word.substr(0, equals), word.substr(equals + 1))) {
    found.push_back({equals + 1, word.size(), word.substr(0, equals)});
  }
  return found;
}

/// Adds each place where a known secret occurs, and joins the spans that overlap.
std::vector<SecretSpan> with_known(std::vector<SecretSpan> spans, std::string_view text,
                                   const NamesOfSecrets& known) {
  for (const auto& [secret, name] : known) {
    for (std::size_t at = text.find(secret);
         at != std::string_view::npos && secret.size() >= min_searched_secret;
         at = text.find(secret, at + secret.size())) {
      spans.push_back({at, at + secret.size(), name});
    }
  }
  std::ranges::sort(
      spans, {}, [](const SecretSpan& span) { return std::tie(span.begin, span.end, span.name); });
  std::vector<SecretSpan> joined;
  for (SecretSpan& span : spans) {
    if (!joined.empty() && span.begin < joined.back().end) {
      joined.back().end = std::max(joined.back().end, span.end);
    } else {
      joined.push_back(std::move(span));
    }
  }
  return joined;
}

/// HF_TOKEN for "--hf-token".
std::string variable_for(std::string_view name) {
  std::string variable;
  for (const char each : name) {
    const auto letter = static_cast<unsigned char>(each);
    if (!variable.empty() || std::isalpha(letter) != 0) {
      variable += std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '_';
    }
  }
  return variable;
}

}  // namespace

std::string redact_cuda_variable(std::string_view name, const std::string& value) {
  return is_cuda_setting(name) ? value : redacted;
}

Redactor::Redactor(const std::vector<std::string>& command,
                   const std::map<std::string, std::string>& environment, std::string_view script) {
  std::map<std::string, std::string> taken = environment;
  // Never picks a variable that holds another value, or a replay would pass the wrong secret.
  const auto learn = [&](std::string_view text, const SecretSpan& span) -> const std::string& {
    const std::string secret(text.substr(span.begin, span.end - span.begin));
    std::string name = variable_for(span.name);
    for (int number = 2; !variables_.contains(secret); ++number) {
      if (taken.try_emplace(name, secret).first->second == secret) {
        variables_[secret] = name;
      }
      name = concat(variable_for(span.name), '_', number);
    }
    return variables_[secret];
  };
  for (const auto& [name, value] : environment) {
    if (is_secret(name, value)) {
      learn(value, {0, value.size(), name});
    }
    for (const SecretSpan& span : find_secrets(value)) {
      learn(value, span);
    }
  }
  for (const SecretSpan& span : find_secrets(script)) {
    learn(script, span);
  }
  std::vector<std::vector<SecretSpan>> found;
  for (const std::string& word : command) {
    found.push_back(find_in_argument(found.empty() ? "" : command[found.size() - 1], word));
    // The whole value comes last, and should get the plain name.
    std::for_each(found.back().rbegin(), found.back().rend(),
                  [&](const SecretSpan& span) { learn(word, span); });
  }

  std::vector<std::string> quoted;
  for (const std::string& word : command) {
    std::string& shown = command_.emplace_back();
    std::string& for_shell = quoted.emplace_back(word.empty() ? "''" : "");
    std::size_t at = 0;
    const auto copy_up_to = [&](std::size_t end) {
      shown += word.substr(at, end - at);
      for_shell += at < end ? shell_command({word.substr(at, end - at)}) : "";
    };
    for (const SecretSpan& span : with_known(found[quoted.size() - 1], word, variables_)) {
      copy_up_to(span.begin);
      shown += concat("${", learn(word, span), '}');
      for_shell += concat("\"${", learn(word, span), ":?}\"");
      at = span.end;
    }
    copy_up_to(word.size());
  }
  shell_line_ = join(quoted, " ");
}

std::string Redactor::redact(std::string_view text) const {
  std::string shown;
  std::size_t at = 0;
  for (const SecretSpan& span : with_known(find_secrets(text), text, variables_)) {
    const auto known = variables_.find(text.substr(span.begin, span.end - span.begin));
    shown += text.substr(at, span.begin - at);
    shown += known == variables_.end() ? redacted : concat("${", known->second, '}');
    at = span.end;
  }
  return shown.append(text.substr(at));
}

}  // namespace cufault
