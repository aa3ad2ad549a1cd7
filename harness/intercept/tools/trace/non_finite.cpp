#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include <cufault/base/flag_values.hpp>
#include <cufault/base/function_name.hpp>
#include <cufault/base/text.hpp>
#include <cufault/trace/checksum.hpp>
#include <cufault/trace/divergence.hpp>
#include <cufault/trace/non_finite.hpp>
#include <cufault/trace/wording.hpp>

namespace cufault {
namespace {

std::optional<FloatType> float_type_in(const std::string& text) {
  static const RE2 bf16("(?i)bfloat16|bf16");
  static const RE2 f16("Half|half|fp?16");
  static const RE2 f32("float|fp?32|sgemm");
  static const RE2 f64("double|fp?64|dgemm");
  for (const auto& [pattern, type] :
       {std::pair(&bf16, FloatType::bf16), std::pair(&f16, FloatType::f16),
        std::pair(&f32, FloatType::f32), std::pair(&f64, FloatType::f64)}) {
    if (RE2::PartialMatch(text, *pattern)) {
      return type;
    }
  }
  return std::nullopt;
}

constexpr std::uint32_t any_type_bits =
    checksum::f16_bits | checksum::bf16_bits | checksum::f32_bits | checksum::f64_bits;

enum class Worst { finite, infinity, nan };

Worst worst_in(const TraceEntry& entry, std::optional<FloatType> type) {
  constexpr std::array masks{checksum::f16_bits, checksum::bf16_bits, checksum::f32_bits,
                             checksum::f64_bits};
  const std::uint32_t found = type ? entry.found & masks.at(static_cast<std::size_t>(*type)) : 0;
  if (found == 0) {
    return Worst::finite;
  }
  return (found & checksum::nan_bits) != 0 ? Worst::nan : Worst::infinity;
}

/// A launch that made values which are not finite.
struct Source {
  Mismatch at{};
  Worst made = Worst::nan;
  bool is_type_certain = false;
  std::optional<TraceEntry> infinite_input{};  ///< Where the infinity came from that made a NaN.
  bool reaches_host = false;
};

class NonFiniteSearch {
 public:
  NonFiniteSearch(const Trace& trace, const NanSearch& search) : trace_(&trace), search_(&search) {
    trace.for_each([this](const TraceOperation& operation) { follow(operation); });
    for (auto& [id, state] : buffers_) {
      give_up_on_type(state);
    }
  }

  /// The first change that is not finite as some type, in a buffer whose own type stayed unknown.
  [[nodiscard]] const std::optional<Mismatch>& first_unread() const { return first_unread_; }

  [[nodiscard]] std::vector<Source> sources() const {
    std::vector<Source> all;
    all.reserve(sources_.size());
    for (const auto& [key, source] : sources_) {
      all.push_back(source);
    }
    std::ranges::sort(all, {}, [](const Source& each) {
      return std::tuple(!each.reaches_host, each.made != Worst::nan, each.at.operation);
    });
    return all;
  }

 private:
  struct BufferState {
    DeclaredType type{};
    bool is_type_certain = false;
    std::optional<FloatType> named{};  ///< What the name of its kernel suggests.
    Mismatch latest{};
    bool awaits_type = false;  ///< Only its type could say whether the latest change is finite.
    Source* source = nullptr;  ///< Null if it is finite, or if the host made it so.
  };

  void follow(const TraceOperation& operation) {
    const TraceSite& site = trace_->site(operation.head().site);
    for (const TraceEntry& entry : operation.entries) {
      BufferState& state = buffers_[entry.buffer];
      if (entry.is_new || entry.buffer == 0) {
        give_up_on_type(state);
        state = {};
      }
      if (site.kind == OperationKind::launch && entry.buffer != 0 && !state.is_type_certain) {
        learn_type(site, entry, state);
      }
    }
    // An output's old contents say nothing of the other outputs.
    const BufferState* worst_input = nullptr;
    for (const TraceEntry& entry : operation.entries) {
      const BufferState& state = buffers_[entry.buffer];
      if (!entry.has_changed && (worst_input == nullptr || worst(state) > worst(*worst_input))) {
        worst_input = &state;
      }
    }
    const BufferState input = worst_input != nullptr ? *worst_input : BufferState{};
    for (const TraceEntry& entry : operation.entries) {
      if (entry.has_changed) {
        follow_change({operation.index, entry}, input);
      } else if (site.kind == OperationKind::download) {
        read_narrow_result(buffers_[entry.buffer]);
      }
    }
  }

  void follow_change(const Mismatch& change, const BufferState& input) {
    const OperationKind kind = trace_->site(change.entry.site).kind;
    BufferState& state = buffers_[change.entry.buffer];
    if (kind == OperationKind::copy && !state.type.is_known) {
      state.type = input.type;
      state.is_type_certain = input.is_type_certain;
      state.named = input.named;
    }
    const Worst before = worst(state);
    const bool is_kernel = kind == OperationKind::launch || kind == OperationKind::graph;
    give_up_on_type(state);
    state.latest = change;
    state.awaits_type = is_kernel && !state.type.is_known && !search_->assumed &&
                        (change.entry.found & any_type_bits) != 0;
    const Worst now = kind == OperationKind::download ? worst(input) : worst(state);
    if (now == Worst::finite) {
      state.source = nullptr;
    } else if (now > before && now <= worst(input)) {
      state.source = input.source;
    } else if (now > before && is_kernel) {
      const Source* const earlier = before != Worst::finite ? state.source : input.source;
      const Source source{change, now, state.is_type_certain,
                          earlier != nullptr ? std::optional(earlier->at.entry) : std::nullopt};
      state.source = &sources_.try_emplace({change.entry.site, now}, source).first->second;
    }
    if (change.entry.is_on_host && state.source != nullptr) {
      state.source->reaches_host = true;
    }
  }

  /// Read as f32, a buffer of 16-bit floats shows only some of its values. That is enough to follow
  /// a NaN as it spreads, but not to pass a result.
  void read_narrow_result(BufferState& state) {
    if (state.is_type_certain || worst(state) != Worst::finite ||
        worst_in(state.latest.entry, state.named) == Worst::finite ||
        (state.named != FloatType::f16 && state.named != FloatType::bf16)) {
      return;
    }
    if (!search_->assumed) {
      state.awaits_type = true;
      give_up_on_type(state);
    } else if (const Worst made = worst_in(state.latest.entry, search_->assumed);
               made != Worst::finite) {
      sources_.try_emplace({state.latest.entry.site, made}, Source{state.latest, made})
          .first->second.reaches_host = true;
    }
  }

  void give_up_on_type(BufferState& state) {
    if (std::exchange(state.awaits_type, false) &&
        (!first_unread_ || state.latest.operation < first_unread_->operation)) {
      first_unread_ = state.latest;
    }
  }

  void learn_type(const TraceSite& site, const TraceEntry& entry, BufferState& state) {
    const auto [known, is_new] = types_.try_emplace({entry.site, entry.parameter});
    auto& [declared, named] = known->second;
    if (is_new) {
      declared = declared_type(site, entry);
      named = float_type_in(site.site.kernel);
    }
    if (declared.is_known) {
      state.type = declared;
      state.is_type_certain = true;
    } else if (!state.type.is_known && named) {
      // Such a kernel may have buffers of both widths. Read as f32, two finite halves are finite.
      state.type = {true, named == FloatType::f64 || entry.bytes == 2 ? named : FloatType::f32};
      state.named = named;
    }
    state.awaits_type =
        state.awaits_type && (!state.type.is_known || worst(state) != Worst::finite);
  }

  [[nodiscard]] Worst worst(const BufferState& state) const {
    // The name of a kernel on floats says nothing of its indices, of which -1 looks like a NaN.
    const bool may_be_integers = state.type.is_known && !state.is_type_certain &&
                                 state.latest.entry.bytes % 4 == 0 &&
                                 (state.latest.entry.found & checksum::not_integer_bit) == 0;
    if (may_be_integers) {
      return Worst::finite;
    }
    return worst_in(state.latest.entry, state.type.is_known ? state.type.type : search_->assumed);
  }

  const Trace* trace_;
  const NanSearch* search_;
  std::unordered_map<std::uint32_t, BufferState> buffers_;
  /// By site and parameter: what the signature says, and what the kernel's name suggests.
  std::map<std::pair<std::uint32_t, std::uint8_t>,
           std::pair<DeclaredType, std::optional<FloatType>>>
      types_;
  std::map<std::pair<std::uint32_t, Worst>, Source> sources_;
  std::optional<Mismatch> first_unread_;
};

}  // namespace

DeclaredType declared_type(const TraceSite& site, const TraceEntry& entry) {
  static const RE2 integers(
      R"((unsigned )?(short|int|long|long long|bool)( const| volatile)*\*.*)");
  static const RE2 floats(R"([\w:]+( const| volatile)*\*.*)");
  const std::vector<std::string> types = parameter_types(site.site.kernel);
  if (entry.parameter >= types.size()) {
    return {};
  }
  const std::string& text = types[entry.parameter];
  const auto type = RE2::FullMatch(text, floats) ? float_type_in(text) : std::nullopt;
  return {type || RE2::FullMatch(text, integers), type};
}

std::vector<std::string> nan_choices() {
  std::vector<std::string> choices = all_names<FloatType>();
  choices.insert(choices.begin(), "auto");
  return choices;
}

NanSearch nan_value(std::string_view flag, std::string_view text) {
  if (text != "auto" && !from_name<FloatType>(text)) {
    refuse_value(flag, one_of(nan_choices()), text);
  }
  return {from_name<FloatType>(text)};
}

std::string nan_text(const NanSearch& search) {
  return search.assumed ? std::string(name_of(*search.assumed)) : "auto";
}

NonFiniteValues find_non_finite(const Trace& trace, const NanSearch& search) {
  const NonFiniteSearch done(trace, search);
  NonFiniteValues values;
  if (const auto& unread = done.first_unread(); unread && search.needs_every_type) {
    values.doubt = concat("Could not judge: whether ", describe_operation(trace, unread->entry),
                          " made NaN or infinity depends on the type of its buffer. Give that to "
                          "--nan: ",
                          one_of(all_names<FloatType>()), '.');
  }
  for (const Source& source : done.sources()) {
    const TraceEntry& entry = source.at.entry;
    const bool is_nan = source.made == Worst::nan;
    ToolFinding finding =
        finding_at(trace, entry, "non_finite",
                   concat(describe_operation(trace, entry), " made ", is_nan ? "NaN" : "infinity",
                          " from ", source.infinite_input ? "infinity" : "finite buffers",
                          source.reaches_host ? ", which reaches the host" : ""));
    // Masks are made of infinities, and the largest integer looks like a NaN.
    finding.failed = source.reaches_host || (is_nan && (source.is_type_certain || search.assumed));
    finding.details["fix"] =
        "Look for a division by 0, a logarithm or a root of a negative number, or an overflow.";
    if (source.infinite_input) {
      finding.other_sites.push_back({"infinity", trace.site(source.infinite_input->site).site});
    }
    values.findings.push_back(std::move(finding));
  }
  return values;
}

}  // namespace cufault
