#include "json_reading.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <stdexcept>
#include <streambuf>
#include <utility>

namespace cufault {
namespace {

using nlohmann::json;

constexpr std::size_t max_depth = 64;
constexpr std::size_t max_values = 5'000'000;
constexpr std::size_t max_mebibytes = 256;

/// Gives the parser one piece after another, and knows where it is.
class PieceReader final : public std::streambuf {
 public:
  explicit PieceReader(const std::function<std::string_view()>& next_piece)
      : next_piece_(&next_piece) {}

  /// These bytes do not count towards the limit.
  void exempt(std::size_t bytes) { exempt_ += bytes; }

  [[nodiscard]] std::string describe_error(std::size_t position) const {
    if (position > before_ + piece_.size()) {
      return is_blank_ ? "it is empty" : "it is truncated: the JSON stops short";
    }
    const std::string_view read =
        std::string_view(piece_).substr(0, position - std::min(position, before_));
    const std::size_t newline = read.rfind('\n');
    return concat("it is not JSON: see line ", lines_ + std::ranges::count(read, '\n') + 1,
                  ", column ",
                  position - (newline != std::string::npos ? before_ + newline + 1 : line_start_));
  }

 protected:
  int_type underflow() override {
    const std::size_t newline = piece_.rfind('\n');
    line_start_ = newline != std::string::npos ? before_ + newline + 1 : line_start_;
    lines_ += std::ranges::count(piece_, '\n');
    before_ += piece_.size();
    piece_ = (*next_piece_)();
    is_blank_ = is_blank_ && piece_.find_first_not_of(" \t\r\n") == std::string::npos;
    // The parser would take this for the end, and a crash can leave a file padded with it.
    if (const std::size_t zero = piece_.find('\0'); zero != std::string::npos) {
      throw std::runtime_error(concat("it is not JSON: byte ", before_ + zero + 1, " is zero"));
    }
    if (before_ + piece_.size() > exempt_ + (max_mebibytes << 20U)) {
      throw std::runtime_error(
          concat("its text is larger than the limit of ", max_mebibytes, " MiB"));
    }
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
    return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_.front());
  }

 private:
  const std::function<std::string_view()>* next_piece_;
  std::string piece_;
  std::size_t before_ = 0;
  std::size_t exempt_ = 0;
  std::ptrdiff_t lines_ = 0;
  std::size_t line_start_ = 0;
  bool is_blank_ = true;
};

/// Builds the document without the unwanted members. The library's own filter callback would take
/// quadratic time.
class Builder final : public nlohmann::json_sax<json> {
 public:
  Builder(json& document, PieceReader& reader, const JsonFilter& filter)
      : next_(&document), reader_(&reader), filter_(&filter) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(json::value_t::object); }
  bool start_array(std::size_t /*size*/) override { return open(json::value_t::array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool string(string_t& value) override {
    if (!is_in_operations_ || open_.size() != 2) {
      return add(value);
    }
    constexpr std::size_t punctuation = 16;
    reader_->exempt(value.size() + punctuation);
    filter_->on_operation(value);
    return true;
  }

  bool key(string_t& name) override {
    json* const object = open_.back();
    const bool wanted = object != nullptr && std::ranges::count(filter_->unwanted, name) == 0;
    is_in_operations_ = filter_->on_operation && open_.size() == 1 && name == "operations";
    if (wanted && object->contains(name)) {
      throw std::runtime_error(concat("an object has the member '", name.substr(0, 80), "' twice"));
    }
    next_ = wanted ? &(*object)[name] : nullptr;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const json::exception& /*error*/) override {
    throw std::runtime_error(reader_->describe_error(position));
  }

 private:
  /// Where the next value goes, or null if it is dropped.
  json* place() {
    json* const parent = open_.empty() ? next_ : open_.back();
    if (parent == nullptr) {
      return nullptr;
    }
    if (++values_ > max_values) {
      throw std::runtime_error(concat("it has more than the limit of ", max_values, " values"));
    }
    return parent->is_array() ? &parent->emplace_back() : next_;
  }

  template <class Value>
  bool add(const Value& value) {
    if (json* const slot = place()) {
      *slot = value;
    }
    return true;
  }

  bool open(json::value_t kind) {
    if (open_.size() == max_depth) {
      throw std::runtime_error(
          concat("it is nested deeper than the limit of ", max_depth, " levels"));
    }
    json* const slot = place();
    if (slot != nullptr) {
      *slot = json(kind);
    }
    open_.push_back(slot);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  json* next_;
  PieceReader* reader_;
  const JsonFilter* filter_;
  bool is_in_operations_ = false;
  std::vector<json*> open_;
  std::size_t values_ = 0;
};

}  // namespace

json parse_json(const std::function<std::string_view()>& next_piece, const JsonFilter& filter) {
  json document;
  PieceReader reader(next_piece);
  Builder builder(document, reader, filter);
  json::sax_parse(std::istreambuf_iterator(&reader), std::istreambuf_iterator<char>(), &builder);
  return document;
}

json parse_json(std::string_view text) {
  return parse_json([&] { return std::exchange(text, {}); }, {});
}

JsonView JsonView::operator[](const std::string& name) const {
  static const json null;
  const bool has_member = present() && as(&json::is_object, "an object").contains(name);
  return JsonView(has_member ? value_->at(name) : null, path_.empty() ? name : path_ + '.' + name);
}

std::vector<std::string> JsonView::member_names() const {
  std::vector<std::string> names;
  if (present()) {
    for (const auto& member : as(&json::is_object, "an object").items()) {
      names.push_back(member.key());
    }
  }
  return names;
}

JsonView JsonView::required() const {
  if (!present()) {
    reject("is missing");
  }
  return *this;
}

std::string JsonView::text() const { return as(&json::is_string, "text").get<std::string>(); }

bool JsonView::flag() const { return as(&json::is_boolean, "true or false").get<bool>(); }

double JsonView::number() const { return as(&json::is_number, "a number").get<double>(); }

int JsonView::integer() const {
  const double value = number();
  if (value != std::trunc(value) || std::abs(value) > std::numeric_limits<int>::max()) {
    reject("is not a whole number of 32 bits");
  }
  return static_cast<int>(value);
}

std::string JsonView::scalar() const {
  const json& value = as(&json::is_primitive, "a single value");
  return value.is_string() ? text() : value.dump();
}

void JsonView::reject(std::string_view cause) const {
  throw std::runtime_error(concat(path_.empty() ? "it" : path_, ' ', cause));
}

const json& JsonView::as(Test is_right_kind, std::string_view kind) const {
  if (!(value_->*is_right_kind)()) {
    reject(present() ? concat("is not ", kind) : "is missing");
  }
  return *value_;
}

}  // namespace cufault
