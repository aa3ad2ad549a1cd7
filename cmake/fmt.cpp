// fmt::format() in <fmt/core.h> only packs its arguments and calls fmt::vformat(). Taking that
// function's address here, in fmt's header-only mode, emits the one copy that all other files use.
// They include only <fmt/core.h>: what the other headers add, such as fmt::join(), won't link.

#include <string>

#include <fmt/format.h>

namespace {

using Formatter = std::string (*)(fmt::string_view, fmt::format_args);

[[gnu::used]] const Formatter formatter = &fmt::vformat;

}  // namespace
