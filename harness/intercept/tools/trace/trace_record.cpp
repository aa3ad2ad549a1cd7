#include <algorithm>
#include <charconv>
#include <iterator>
#include <ranges>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include <cufault/base/text.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/trace/trace_record.hpp>

namespace cufault {
namespace {

/// Only the frames that a report shows, since a trace has thousands of sites.
Json trace_site_json(const TraceSite& site) {
  return with_stack({{"number", site.number},
                     {"id", site_id_text(site.site.id)},
                     {"kind", name_of(site.kind)},
                     {"function", site.site.function},
                     {"kernel", text_or_null(site.site.kernel)},
                     {"library", text_or_null(site.library)}},
                    {.stack = shown_frames(site.site)});
}

void append_buffer(std::string& line, const TraceEntry& entry) {
  fmt::format_to(std::back_inserter(line), " {}:{}:{}{}", entry.buffer, entry.allocation,
                 entry.is_new ? "n" : "", entry.is_on_host ? "h" : "");
  if (entry.has_changed) {
    const unsigned argument =
        entry.parameter != TraceEntry::no_parameter ? entry.parameter + 1U : 0;
    fmt::format_to(std::back_inserter(line), ":{}:{}:{:x}", argument, entry.bytes, entry.digest);
  }
}

/// Takes the fields of an element in turn.
class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(text) {}

  template <class Number>
  Number number(int base = 10) {
    Number value{};
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value, base);
    is_valid_ = is_valid_ && error == std::errc();
    rest_ = {end, rest_.end()};
    return value;
  }

  template <class Number>
  Number number_after(char separator, int base = 10) {
    is_valid_ = take(separator) && is_valid_;
    return number<Number>(base);
  }

  bool take(char letter) {
    const bool is_next = rest_.starts_with(letter);
    rest_.remove_prefix(is_next ? 1 : 0);
    return is_next;
  }

  [[nodiscard]] bool is_whole() const { return is_valid_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool is_valid_ = true;
};

}  // namespace

Json trace_json(const KeptTrace& kept) {
  const Noise& noise = kept.noise;
  const auto pair_json = [](const SiteAndBuffer& each) {
    return Json{{"site", site_id_text(each.first)}, {"allocation", site_id_text(each.second)}};
  };
  return {{"runs", kept.runs},
          {"first_varying", kept.first_varying
                                ? Json{{"operation", *kept.first_varying}, {"text", kept.variation}}
                                : Json()},
          {"noise",
           {{"workspaces", array_of(noise.workspaces, site_id_text)},
            {"varying", array_of(std::views::keys(noise.varying), pair_json)},
            {"unordered", array_of(noise.unordered, pair_json)},
            {"reordered", array_of(noise.reordered_sites, site_id_text)}}},
          {"sites", array_of(kept.trace.sites(),
                             [](const auto& each) { return trace_site_json(each.second); })}};
}

void write_operations(const Trace& trace, const TextSink& write) {
  std::string text;
  trace.for_each([&](const TraceOperation& operation) {
    const TraceEntry& head = operation.head();
    text += fmt::format("{}\n  \"{} {} {:x}", operation.index > 0 ? "," : "", head.site,
                        head.thread, head.scalars);
    for (const TraceEntry& entry : operation.entries) {
      if (entry.buffer != 0 || entry.has_changed) {
        append_buffer(text, entry);
      }
    }
    text += '"';
    if (text.size() > 1U << 16U) {
      write(std::exchange(text, {}));
    }
  });
  write(text + "\n ");
}

void OperationReader::add(std::string_view element) {
  Fields fields(element);
  TraceEntry head;
  head.site = fields.number<std::uint32_t>();
  head.thread = fields.number_after<std::uint32_t>(' ');
  head.scalars = fields.number_after<std::uint32_t>(' ', 16);
  head.occurrence = occurrences_[head.site]++;
  head.is_first = true;
  const std::size_t index = trace_->operations();
  for (; fields.take(' '); head.is_first = false) {
    TraceEntry entry = head;
    entry.buffer = fields.number<std::uint32_t>();
    entry.allocation = fields.number_after<std::uint32_t>(':');
    fields.take(':');
    entry.is_new = fields.take('n');
    entry.is_on_host = fields.take('h');
    entry.has_changed = fields.take(':');
    if (entry.has_changed) {
      entry.parameter = static_cast<std::uint8_t>(fields.number<std::uint8_t>() - 1);
      entry.bytes = fields.number_after<std::uint64_t>(':');
      entry.digest = fields.number_after<std::uint64_t>(':', 16);
    }
    trace_->add(entry);
  }
  if (head.is_first) {
    trace_->add(head);
  }
  if (!fields.is_whole() || head.site == 0) {
    throw std::runtime_error(concat("operations[", index, "] is not an operation"));
  }
}

}  // namespace cufault
