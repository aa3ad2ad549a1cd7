#include <cufault/base/message.hpp>
#include <cufault/base/text.hpp>

namespace cufault {
namespace {

// Each special character is written as a backslash and the letter at the same position.
constexpr std::string_view specials = "\\\t\n";
constexpr std::string_view letters = "\\tn";
constexpr auto npos = std::string_view::npos;

std::string escape(std::string_view value) {
  std::string text;
  for (const char character : value) {
    const std::size_t special = specials.find(character);
    text += special == npos ? std::string{character} : std::string{'\\', letters[special]};
  }
  return text;
}

std::string unescape(std::string_view text) {
  std::string value;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\\') {
      value += text[at];
      continue;
    }
    const std::size_t special = ++at < text.size() ? letters.find(text[at]) : npos;
    if (special == npos) {
      throw ProtocolError("a message has a stray backslash");
    }
    value += specials[special];
  }
  return value;
}

}  // namespace

std::string encode(const Message& message) {
  std::string line = message.kind;
  for (const auto& [key, value] : message.fields) {
    line += concat('\t', key, '=', escape(value));
  }
  return line + '\n';
}

Message decode_message(std::string_view line) {
  const std::size_t tab = line.find('\t');
  Message message{.kind = std::string(line.substr(0, tab))};
  for (const std::string& field : split(tab == npos ? "" : line.substr(tab + 1), '\t')) {
    const std::size_t equals = field.find('=');
    if (equals == npos) {
      throw ProtocolError("a message has a field without '='");
    }
    message.fields.emplace_back(field.substr(0, equals), unescape(field.substr(equals + 1)));
  }
  return message;
}

}  // namespace cufault
