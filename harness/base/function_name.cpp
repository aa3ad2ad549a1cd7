#include <cxxabi.h>
#include <fnmatch.h>

#include <cstdlib>
#include <memory>

#include <cufault/base/function_name.hpp>

namespace cufault {
namespace {

/// The text without the bracketed part that it ends in, if it ends in one.
std::string_view without_last(std::string_view text, char open, char close) {
  if (!text.ends_with(close)) {
    return text;
  }
  int depth = 0;
  for (std::size_t at = text.size() - 1; at > 0; --at) {
    depth += static_cast<int>(text[at] == close) - static_cast<int>(text[at] == open);
    if (depth == 0) {
      return text.substr(0, at);
    }
  }
  return text;
}

/// "void ops::scale" for "void ops::scale<float>(float*, int) const [clone .isra.0]".
std::string_view without_arguments(std::string_view function) {
  function = function.substr(0, function.find(" [clone "));
  if (function.ends_with(") const")) {
    function = function.substr(0, function.rfind(' '));
  }
  return function.ends_with("operator()")
             ? function
             : without_last(without_last(function, '(', ')'), '<', '>');
}

bool matches(const std::string& glob, const std::string& text) {
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

}  // namespace

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) {
    return symbol;  // Or a C function called f would become "float".
  }
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

std::string bare_name(std::string_view function) {
  const std::string_view stem = without_arguments(function);
  return std::string(stem.substr(stem.find_last_of(": ") + 1));
}

std::vector<std::string> parameter_types(std::string_view function) {
  std::vector<std::string> types;
  int depth = 0;
  for (const char letter : function.substr(without_last(function, '(', ')').size())) {
    const bool opens = letter == '(' || letter == '<' || letter == '{';
    depth -= letter == ')' || letter == '>' || letter == '}' ? 1 : 0;
    if ((depth == 0 && opens) || (depth == 1 && letter == ',')) {
      types.emplace_back();
    } else if (depth > 0 && (letter != ' ' || !types.back().empty())) {
      types.back() += letter;
    }
    depth += opens ? 1 : 0;
  }
  std::erase(types, "");
  return types;
}

bool names_function(const std::string& glob, const std::string& function) {
  return matches("*[: ]" + glob, ' ' + std::string(without_arguments(function))) ||
         matches(glob, function);
}

}  // namespace cufault
