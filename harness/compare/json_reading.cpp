#include "json_reading.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace cufault {
namespace {

using nlohmann::json;

constexpr std::size_t max_depth = 64;
constexpr std::size_t max_values = 5'000'000;

/// Builds the document without the unwanted members. The library's own filter callback would take
/// quadratic time.
class Builder final : public nlohmann::json_sax<json> {
 public:
  Builder(json& document, std::string_view text, std::span<const std::string_view> unwanted)
      : next_(&document), text_(text), unwanted_(unwanted) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(json::value_t::object); }
  bool start_array(std::size_t /*size*/) override { return open(json::value_t::array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    json* const object = open_.back();
    const bool wanted = object != nullptr && std::ranges::find(unwanted_, name) == unwanted_.end();
    if (wanted && object->contains(name)) {
      throw std::runtime_error(concat("an object has the member '", name.substr(0, 80), "' twice"));
    }
    next_ = wanted ? &(*object)[name] : nullptr;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const json::exception& /*error*/) override {
    if (position > text_.size()) {
      throw std::runtime_error("it is truncated: the JSON stops short");
    }
    const std::string_view read = text_.substr(0, position);
    throw std::runtime_error(concat("it is not JSON: see line ", std::ranges::count(read, '\n') + 1,
                                    ", column ", read.size() - (read.rfind('\n') + 1)));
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
  std::string_view text_;
  std::span<const std::string_view> unwanted_;
  std::vector<json*> open_;
  std::size_t values_ = 0;
};

}  // namespace

json parse_json(std::string_view text, std::span<const std::string_view> unwanted) {
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw std::runtime_error("it is empty");
  }
  // The parser would take this for the end, and a crash can leave a file padded with it.
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    throw std::runtime_error(concat("it is not JSON: byte ", zero + 1, " is zero"));
  }
  json document;
  Builder builder(document, text, unwanted);
  json::sax_parse(text.data(), text.data() + text.size(), &builder);
  return document;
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
