#pragma once

#include <map>
#include <string>
#include <string_view>

namespace cufault {

/// The nodes that must have records, each with the minimum number of GPUs that it must show.
using NodeList = std::map<std::string, std::size_t>;

/// Reads lines of a name and perhaps a count, with `#` comments. Throws std::runtime_error.
NodeList parse_node_list(std::string_view text);

/// Throws UnusableFile.
NodeList read_node_list(const std::string& path);

}  // namespace cufault
