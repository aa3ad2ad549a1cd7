// Reads labels from JSON and JSON Lines, as a stream.

#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <set>
#include <stdexcept>
#include <utility>

#include <nlohmann/json.hpp>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

#include "fields.hpp"
#include "json_bytes.hpp"
#include "keys.hpp"
#include "readers.hpp"
#include "values.hpp"

namespace cufault::labels {
namespace {

constexpr std::size_t max_json_depth = 256;
/// Keys may be data, such as file names, so only this many of anything are remembered by key.
constexpr std::size_t max_remembered_keys = 64;

bool is_file_name(const std::string& text) {
  static const RE2 name(R"(.+\.[A-Za-z]\w{1,3})", RE2::Latin1);
  return RE2::FullMatch(text, name);
}

/// The values under keys of one name, at one depth.
struct Candidate {
  std::string name;
  TextValues values;
  std::uint64_t count = 0;  ///< Without objects, and records that lack the key.
  std::uint64_t lists = 0;  ///< The innermost arrays that hold the values.
};

/// The objects of one array, or the lines of JSON Lines. If one has a label, each should.
struct Records {
  std::uint64_t closed = 0;
  std::vector<std::uint64_t> first_lines{};
  std::map<Candidate*, std::uint64_t> last_with{};  ///< The last record with each key, from 1.
};

/// An array or an object that is open.
struct Frame {
  bool is_array = false;
  std::uint64_t line = 0;
  Candidate* candidate = nullptr;  ///< Its values are labels.
  Records* records = nullptr;      ///< It is one of them.
  std::uint64_t size = 0;
  std::string key{};
  bool has_containers = false;
  std::uint64_t count_before = 0;  ///< The candidate's, when this was opened.
};

/// Counts the values of every key that may hold the labels, since the best one may come last.
class JsonLabels final : public nlohmann::json_sax<nlohmann::json> {
 public:
  JsonLabels(JsonBytes& bytes, const Options& options) : bytes_(&bytes), options_(&options) {}

  bool null() override {
    return scalar([] { return ""; });
  }
  bool boolean(bool value) override {
    return scalar([&] { return value ? "true" : "false"; });
  }
  bool number_integer(number_integer_t value) override { return number(value); }
  bool number_unsigned(number_unsigned_t value) override { return number(value); }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    return string_or_number(text);
  }
  bool string(string_t& value) override {
    // A sample may be a pair of a file and its label.
    if (frames_.size() > 1 && frames_.back().is_array && frames_.back().size == 0 &&
        frames_.back().candidate != nullptr && frames_[frames_.size() - 2].is_array &&
        is_file_name(value)) {
      ++frames_.back().size;
      return true;
    }
    return string_or_number(value);
  }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(/*is_array=*/false); }
  bool start_array(std::size_t /*size*/) override { return open(/*is_array=*/true); }

  bool key(string_t& name) override {
    bytes_->end_token();
    frames_.back().key.assign(name, 0, max_field_length);
    if (keys_.size() < max_remembered_keys && frames_.size() <= 3) {
      keys_.insert(frames_.back().key);
    }
    return true;
  }

  bool end_object() override {
    const Frame frame = std::move(frames_.back());
    frames_.pop_back();
    if (frame.candidate != nullptr && frame.candidate->count == frame.count_before) {
      frame.candidate->values.add_other("an object", frame.line);
    }
    if (Records* const records = frame.records) {
      if (++records->closed <= max_examples) {
        records->first_lines.push_back(frame.line);
      }
      for (const auto& [candidate, last] : records->last_with) {
        if (last != records->closed) {
          candidate->values.add("", frame.line, [&] { return place(); });
        }
      }
    }
    return true;
  }

  bool end_array() override {
    const Frame frame = std::move(frames_.back());
    frames_.pop_back();
    if (frame.candidate != nullptr && !frame.has_containers) {
      ++frame.candidate->lists;
    }
    if (frames_.size() == 1) {
      const std::string& name = frames_.front().key;
      images_ += name == "images" ? frame.size : 0;
      has_no_annotations_ = has_no_annotations_ || (frame.size == 0 && name == "annotations");
      has_no_objects_ =
          has_no_objects_ || (frame.size == 0 && (name == "shapes" || name == "objects"));
    }
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    std::string_view what = error.what();
    take_until(what, " - ");
    throw std::runtime_error(
        concat("its JSON is not valid on line ", bytes_->line(), ": ",
               what.substr(0, std::min(what.find(';'), max_field_length)),
               bytes_->last() == 'N' ? "; JSON has no NaN, so save null in its place" : ""));
  }

  Reading finish() && {
    Candidate* const chosen = choose();
    if (chosen == nullptr) {
      Source source{.format = Format::json, .description = "JSON, with no objects"};
      return {
          .source = std::move(source), .tally = Tally(*options_), .is_background = has_no_objects_};
    }
    chosen->values.refuse_lists();
    const bool is_coco = is_cocos(*chosen);
    Reading reading{.tally = std::move(chosen->values.tally())};
    reading.source = {
        .format = is_coco ? Format::coco : Format::json,
        .description =
            concat(is_coco ? "COCO" : "JSON", ", with the labels ",
                   chosen->name.empty() ? "as its values" : "under " + in_quotes(chosen->name))};
    reading.rows = is_coco && images_ > 0
                       ? images_
                       : samples_of(reading.tally.counts().total(), chosen->lists);
    if (is_coco && categories_.count > 0) {
      reading.class_list = categories_;
    }
    return reading;
  }

 private:
  static bool is_cocos(const Candidate& candidate) {
    return candidate.name.starts_with("annotations.") && candidate.name.ends_with(".category_id");
  }

  /// Null if the file has nothing that could be a label.
  Candidate* choose() {
    std::vector<Candidate*> found;
    std::vector<Key> keys;
    for (auto& [id, candidate] : candidates_) {
      candidate.values.settle();
      if (candidate.count > 0 && is_cocos(candidate) && !options_->column) {
        return &candidate;
      }
      if (candidate.count > 0 && !candidate.name.empty()) {
        found.push_back(&candidate);
        keys.push_back({candidate.name, candidate.values.tally().names().empty()});
      }
    }
    if (found.empty()) {
      const auto bare = candidates_.find({"", 0});
      if (bare != candidates_.end() && bare->second.count > 0) {
        return &bare->second;
      }
      if (keys_.empty() || has_no_objects_ || has_no_annotations_) {
        return nullptr;
      }
    }
    // The other keys show whether y is a coordinate, and what the user can choose.
    for (const std::string& name : keys_) {
      if (!may_be_label_key(name, options_->column)) {
        keys.push_back({name});
      }
    }
    return found.at(choose_key(keys, options_->column, "key"));
  }

  /// As "annotations[3].category_id"; empty where the line says it all.
  [[nodiscard]] std::string place() const {
    std::string text;
    for (const Frame& frame : frames_) {
      text += frame.is_array ? concat('[', frame.size - 1, ']')
                             : concat(text.empty() ? "" : ".", frame.key);
    }
    return frames_.size() == 1 && frames_.front().records != nullptr &&
                   may_be_label_key(text, options_->column)
               ? ""
               : text;
  }

  Candidate& candidate_for(const std::string& key, std::size_t depth) {
    if (const auto found = candidates_.find({key, depth}); found != candidates_.end()) {
      return found->second;
    }
    if (candidates_.size() == max_remembered_keys) {
      throw std::runtime_error(
          "too many of its keys may hold the labels; choose one with --column");
    }
    std::vector<std::string> path;
    for (const Frame& frame : frames_) {
      if (!frame.is_array && !key.empty()) {
        path.push_back(frame.key);
      }
    }
    Candidate added{.name = join(path, "."), .values = TextValues(*options_, /*is_typed=*/true)};
    return candidates_.emplace(std::pair(key, depth), std::move(added)).first->second;
  }

  /// Notes that the record which is open has the key, and that those before it may have not.
  void note_in_record(Candidate& candidate) {
    const auto innermost_first = std::views::reverse(frames_);
    const auto frame = std::ranges::find_if(
        innermost_first, [](const Frame& each) { return each.records != nullptr; });
    if (frame == innermost_first.end()) {
      return;
    }
    Records& records = *frame->records;
    if (records.last_with.insert_or_assign(&candidate, records.closed + 1).second) {
      for (std::uint64_t index = 0; index < records.closed; ++index) {
        candidate.values.add("", records.first_lines[std::min(index, max_examples - 1)]);
      }
    }
  }

  /// Where the value that starts now belongs, if it is a label or an array of them.
  Candidate* candidate_of_value() {
    if (frames_.empty()) {
      return &candidate_for("", 0);
    }
    const Frame& parent = frames_.back();
    if (parent.is_array) {
      return parent.candidate;
    }
    // pandas saves a column as an object, whose keys are the rows' numbers.
    if (parent.candidate != nullptr && parse_number<std::uint64_t>(parent.key)) {
      return parent.candidate;
    }
    if (may_be_label_key(parent.key, options_->column)) {
      Candidate& candidate = candidate_for(parent.key, frames_.size());
      note_in_record(candidate);
      return &candidate;
    }
    // One object may map each file to its label.
    return frames_.size() == 1 && is_file_name(parent.key) && !options_->column
               ? &candidate_for("", 0)
               : nullptr;
  }

  Records* records_of_object() {
    if (!frames_.empty() && !frames_.back().is_array) {
      return nullptr;
    }
    const std::pair id(frames_.size() > 1 ? frames_[frames_.size() - 2].key : "", frames_.size());
    return records_.size() < max_remembered_keys || records_.contains(id) ? &records_[id] : nullptr;
  }

  bool open(bool is_array) {
    if (frames_.size() == max_json_depth) {
      throw std::runtime_error(concat("its JSON is nested deeper than the limit of ",
                                      max_json_depth, ", on line ", bytes_->line()));
    }
    Frame frame{.is_array = is_array, .line = bytes_->line()};
    if (Candidate* const candidate = candidate_of_value();
        candidate != nullptr && (is_array || !candidate->name.empty())) {
      frame.candidate = candidate;
      frame.count_before = candidate->count;
    }
    frame.records = is_array ? nullptr : records_of_object();
    if (!frames_.empty()) {
      ++frames_.back().size;
      frames_.back().has_containers = true;
    }
    frames_.push_back(std::move(frame));
    return true;
  }

  bool scalar(auto text) {
    if (frames_.empty()) {
      throw std::runtime_error(
          concat("line ", bytes_->line(), " has a value outside any JSON object or array"));
    }
    ++frames_.back().size;
    if (Candidate* const candidate = candidate_of_value()) {
      ++candidate->count;
      candidate->values.add(text(), bytes_->line(), [this] { return place(); });
    }
    return true;
  }

  bool string_or_number(const std::string& text) {
    bytes_->end_token();
    return scalar([&] { return std::string_view(text); });
  }

  bool number(auto value) {
    bytes_->end_token();
    if (frames_.size() == 3 && frames_[0].key == "categories" && frames_[2].key == "id") {
      const auto id = static_cast<std::int64_t>(value);
      const Range before = categories_.count == 0 ? Range{id, id} : categories_.ids;
      categories_ = {categories_.count + 1, {std::min(before.min, id), std::max(before.max, id)}};
    }
    return scalar([&] { return std::to_string(value); });
  }

  JsonBytes* bytes_;
  const Options* options_;
  std::vector<Frame> frames_;
  /// By key and depth. The values that have no key are under an empty one.
  std::map<std::pair<std::string, std::size_t>, Candidate> candidates_;
  std::map<std::pair<std::string, std::size_t>, Records> records_;
  std::set<std::string> keys_;
  ClassList categories_;
  std::uint64_t images_ = 0;
  bool has_no_annotations_ = false;
  bool has_no_objects_ = false;  ///< It has LabelMe's or a like list of objects, which is empty.
};

}  // namespace

bool starts_as_json(std::string_view text) {
  // A row of a table may start with "[CLS]" or "{name}".
  static const RE2 start(R"(^\s*(\{\s*["}]|\[\s*([-\d"\[\]{]|null|true|false|NaN)))", RE2::Latin1);
  return RE2::PartialMatch({text.data(), text.size()}, start);
}

Reading read_json(Text& text, const Options& options) {
  JsonBytes bytes(text);
  JsonLabels labels(bytes, options);
  while (bytes.skip_spaces()) {
    nlohmann::json::sax_parse(JsonBytes::Iterator{&bytes}, JsonBytes::Iterator{}, &labels,
                              nlohmann::json::input_format_t::json, /*strict=*/false);
  }
  return std::move(labels).finish();
}

}  // namespace cufault::labels
