#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cufault {

/// The C++ name of a symbol. A symbol that is not mangled is returned unchanged.
std::string demangle(const std::string& symbol);

/// "scale" for "void ops::scale<float>(float*, int)".
std::string bare_name(std::string_view function);

/// {"float const*", "int"} for "void scale<float>(float const*, int)". None for a C function.
std::vector<std::string> parameter_types(std::string_view function);

/// Whether the glob matches the function's name, with as many of its namespaces as the glob gives,
/// or its whole signature.
bool names_function(const std::string& glob, const std::string& function);

}  // namespace cufault
