#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <cufault/base/scramble.hpp>
#include <cufault/shim/driver.hpp>
#include <cufault/shim/python_frames.hpp>

namespace cufault::shim {

/// Offsets in the structs of a 64-bit CPython, as its headers give them.
struct PythonFrames::Layout {
  std::string_view version;
  std::size_t frame;                         ///< In PyThreadState.
  std::optional<std::size_t> within_cframe;  ///< If that member points to a _PyCFrame.
  std::size_t caller;                        ///< These three are in a frame.
  std::size_t code;
  std::size_t instruction;
  int index_bytes;   ///< If `instruction` is an index, its unit. 0 for a pointer.
  std::size_t file;  ///< These two are in PyCodeObject. The function's name follows the file's.
  std::size_t bytecode;
  std::size_t ascii_text;  ///< Where a compact string's characters start.
  std::size_t other_text;
};

namespace {

using Layout = PythonFrames::Layout;

constexpr auto python_layouts = std::to_array<Layout>({
    {"3.8.", 24, {}, 24, 32, 104, 1, 104, 0, 48, 72},
    {"3.9.", 24, {}, 24, 32, 104, 1, 104, 0, 48, 72},
    {"3.10.", 24, {}, 24, 32, 96, 2, 104, 0, 48, 72},
    {"3.11.", 56, 8, 48, 32, 56, 0, 112, 184, 48, 72},
    {"3.12.", 56, 0, 8, 0, 56, 0, 112, 192, 40, 56},
    {"3.13.", 72, {}, 8, 0, 56, 0, 112, 200, 40, 56},
    {"3.14.", 72, {}, 8, 0, 56, 0, 112, 208, 40, 56},
});

void* find_in_process(const char* name) { return dlsym(RTLD_DEFAULT, name); }

template <class Symbol>
using InProcess = LazyFunction<Symbol, find_in_process>;

constinit const InProcess<int()> python_is_running{"Py_IsInitialized"};
constinit const InProcess<const char*()> python_version{"Py_GetVersion"};
constinit const InProcess<const std::byte*()> python_thread{"PyGILState_GetThisThreadState"};
constinit const InProcess<int(const std::byte*, int)> python_line{"PyCode_Addr2Line"};
constinit const InProcess<std::byte> python_code_type{"PyCode_Type"};

template <class Value = const std::byte*>
Value member(const std::byte* object, std::size_t offset) {
  Value value{};
  std::memcpy(static_cast<void*>(&value), object + offset, sizeof value);
  return value;
}

const Layout* find_layout() {
  if (python_version.get() == nullptr || python_thread.get() == nullptr ||
      python_line.get() == nullptr || python_code_type.get() == nullptr) {
    return nullptr;
  }
  // A free-threaded build gives every object a larger header, and so do some debug builds.
  if (member<const void*>(python_code_type.get(), 8) != find_in_process("PyType_Type")) {
    return nullptr;
  }
  const std::string_view version = python_version.get()();
  const auto* const found = std::ranges::find_if(
      python_layouts, [&](const Layout& each) { return version.starts_with(each.version); });
  return found != python_layouts.end() ? found : nullptr;
}

/// Not a guarded static, for the reason that LazyFunction gives.
const Layout* running_layout() {
  static constinit std::atomic<const Layout*> layout{nullptr};
  static constinit std::atomic<bool> is_known{false};
  if (python_is_running.get() == nullptr || python_is_running.get()() == 0) {
    return nullptr;
  }
  if (!is_known) {
    layout = find_layout();
    is_known = true;
  }
  return layout;
}

/// Python's own conversion allocates, which needs the interpreter's lock.
std::string text_of(const Layout& layout, const std::byte* string) {
  constexpr unsigned compact = 0x20;
  constexpr unsigned ascii = 0x40;
  const auto length = member<std::size_t>(string, 16);
  const auto state = member<unsigned>(string, 32);
  const std::size_t width = (state >> 2U) & 7U;
  const std::byte* const letters =
      string + ((state & ascii) != 0 ? layout.ascii_text : layout.other_text);
  std::u32string text;
  for (std::size_t index = 0; (state & compact) != 0 && index < length; ++index) {
    char32_t letter = 0;
    std::memcpy(&letter, letters + (index * width), std::min(width, sizeof letter));
    const bool is_surrogate = letter >> 11U == 0xD800U >> 11U;  // A path's byte that is not UTF-8.
    text += is_surrogate ? U'\uFFFD' : letter;
  }
  return std::filesystem::path(text).string();
}

}  // namespace

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): every launch makes one.
PythonFrames::PythonFrames() : layout_(running_layout()) {}

void PythonFrames::read() {
  const std::byte* const thread = layout_ != nullptr ? python_thread.get()() : nullptr;
  if (thread == nullptr) {
    return;
  }
  const std::byte* frame = member(thread, layout_->frame);
  if (frame != nullptr && layout_->within_cframe) {
    frame = member(frame, *layout_->within_cframe);
  }
  for (; frame != nullptr && count_ < places_.size(); frame = member(frame, layout_->caller)) {
    const std::byte* code = member(frame, layout_->code);
    code -= reinterpret_cast<std::uintptr_t>(code) % 4;  // 3.14 keeps flags in the low bits.
    // A frame that only marks a call from C has no code.
    if (code != nullptr && member(code, 8) == python_code_type.get()) {
      places_.at(count_++) = {code, layout_->index_bytes == 0
                                        ? member<std::uintptr_t>(frame, layout_->instruction)
                                        : member<unsigned>(frame, layout_->instruction)};
    }
  }
}

std::uint64_t PythonFrames::hash() const {
  std::uint64_t hash = 0;
  for (const auto [code, instruction] : std::span(places_).first(count_)) {
    // The file and the name tell apart two code objects that had one address in turn.
    for (const std::byte* const part :
         {code, member(code, layout_->file), member(code, layout_->file + 8)}) {
      hash = scramble(hash, reinterpret_cast<std::uintptr_t>(part));
    }
    hash = scramble(hash, instruction);
  }
  return hash;
}

std::vector<Frame> PythonFrames::resolve() const {
  std::vector<Frame> frames;
  for (const auto [code, instruction] : std::span(places_).first(count_)) {
    const int offset = layout_->index_bytes != 0
                           ? static_cast<int>(instruction) * layout_->index_bytes
                           : static_cast<int>(instruction - reinterpret_cast<std::uintptr_t>(
                                                                code + layout_->bytecode));
    Frame frame{.function = text_of(*layout_, member(code, layout_->file + 8)),
                .file = text_of(*layout_, member(code, layout_->file))};
    if (frame.file != "<shim>") {  // 3.12's mark of a call from C.
      frame.line = std::max(python_line.get()(code, offset), 0);
      frames.push_back(std::move(frame));
    }
  }
  return user_python_frames(frames);
}

}  // namespace cufault::shim
