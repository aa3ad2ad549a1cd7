#include <re2/re2.h>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/compare/fleet.hpp>
#include <cufault/system/input_file.hpp>

namespace cufault {
namespace {

constexpr std::size_t max_node_list_mebibytes = 16;

void add_line(const std::string& line, NodeList& nodes) {
  static const RE2 pattern(R"((?s)\s*(?:([\w.-]+)(?:\s+(\d+))?)?\s*(?:#.*)?)", RE2::Latin1);
  std::string name;
  std::string count;
  const bool matches = RE2::FullMatch(line, pattern, &name, &count);
  const auto gpus = count.empty() ? 1 : parse_number<std::size_t>(count).value_or(0);
  if (!matches || gpus == 0) {
    throw std::runtime_error(
        line.find_first_of("[,") < line.find('#')
            ? "is a list; `scontrol show hostnames` gives one name per line"
            : "is not a node's name, or a name, a space and its number of GPUs");
  }
  // A node may come twice, as it does from sinfo for each of its partitions.
  if (!name.empty()) {
    nodes[name] = std::max(nodes[name], gpus);
  }
}

}  // namespace

NodeList parse_node_list(std::string_view text) {
  NodeList nodes;
  std::size_t number = 0;
  for (const std::string& line :
       split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n')) {
    ++number;
    try {
      add_line(line, nodes);
    } catch (const std::runtime_error& error) {
      const std::string start = line.substr(0, std::min<std::size_t>(line.find('\r'), 60));
      throw std::runtime_error(concat("line ", number, " ('", start, "') ", error.what()));
    }
  }
  if (nodes.empty()) {
    throw std::runtime_error("it names no node");
  }
  return nodes;
}

NodeList read_node_list(const std::string& path) {
  return with_file_name(path,
                        [&] { return parse_node_list(read_text(path, max_node_list_mebibytes)); });
}

}  // namespace cufault
