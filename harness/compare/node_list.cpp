#include <algorithm>
#include <cctype>
#include <iterator>
#include <sstream>
#include <stdexcept>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/compare/node_list.hpp>
#include <cufault/compare/read_record.hpp>
#include <cufault/system/input_file.hpp>

namespace cufault {
namespace {

constexpr std::size_t max_node_list_mebibytes = 16;

bool is_node_name(const std::string& word) {
  return std::ranges::all_of(word, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  });
}

void add_line(const std::string& line, NodeList& nodes) {
  std::istringstream stream(line.substr(0, line.find('#')));
  const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
  if (words.empty()) {
    return;
  }
  if (words.front().find_first_of("[,") != std::string::npos) {
    throw std::runtime_error("is a list; `scontrol show hostnames` gives one name a line");
  }
  const auto gpus = words.size() == 1 ? 1 : parse_number<std::size_t>(words[1]).value_or(0);
  if (!is_node_name(words.front()) || gpus == 0 || words.size() > 2) {
    throw std::runtime_error("is not a node's name, or a name, a space and its number of GPUs");
  }
  // A node may come twice, as it does from sinfo for each of its partitions.
  std::size_t& min_gpus = nodes[words.front()];
  min_gpus = std::max(min_gpus, gpus);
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
  return naming_file(path,
                     [&] { return parse_node_list(read_text(path, max_node_list_mebibytes)); });
}

}  // namespace cufault
