#pragma once

#include <memory>

#include <cufault/intercept/payload.hpp>
#include <cufault/shim/allocator.hpp>
#include <cufault/shim/event.hpp>
#include <cufault/shim/request.hpp>

namespace cufault::shim {

class Session;

/// The half of a tool that runs inside the program. Any thread may call its hooks, several at once.
/// It calls the driver through driver(), which no tool sees.
class Tool {
 public:
  Tool() = default;
  Tool(const Tool&) = delete;
  Tool(Tool&&) = delete;
  Tool& operator=(const Tool&) = delete;
  Tool& operator=(Tool&&) = delete;
  virtual ~Tool() = default;

  /// The events that the tool is handed. Asked once.
  [[nodiscard]] virtual EventMask wants() const = 0;

  /// Any result but success refuses the call, and is what the program gets.
  virtual CUresult before(const Event& /*event*/) { return CUDA_SUCCESS; }

  virtual void after(const Event& /*event*/, CUresult /*result*/) {}

  /// Override this in place of the two above to keep state across a call, or to change its result.
  /// `next` runs the later tools and the driver.
  virtual CUresult intercept(const Event& event, const Run& next) {
    if (const CUresult refusal = before(event); refusal != CUDA_SUCCESS) {
      return refusal;
    }
    const CUresult result = next();
    after(event, result);
    return result;
  }

  /// The fast path, taken if no other tool wants launches. True means that the tool is done with
  /// this launch, and that no event need be made for it. A graph has the null function.
  virtual bool pass_launch(CUfunction /*function*/) { return false; }

  /// The allocator that the program gets in place of `upstream`. Asked once.
  virtual Allocator& wrap(Allocator& upstream) { return upstream; }

  /// Ignores a verb that is not the tool's. It may throw, to refuse a bad argument.
  virtual void respond(const Request& /*request*/, Answer& /*answer*/) {}

  /// At exit(), in a process that has used a GPU, while the driver still works.
  virtual void before_exit() {}

  /// After the program's destructors. The driver may have shut down.
  virtual void after_exit() {}
};

using ToolFactory = std::unique_ptr<Tool> (*)(const Message& settings, Session& session);

void register_tool(const char* name, ToolFactory factory) noexcept;

/// A static object of this type makes the shim run `T(settings, session)` when a plan has Settings.
template <class T, Payload Settings>
struct ToolRegistration {
  ToolRegistration() noexcept {
    register_tool(Settings::key,
                  [](const Message& settings, Session& session) -> std::unique_ptr<Tool> {
                    return std::make_unique<T>(from_message<Settings>(settings), session);
                  });
  }
};

}  // namespace cufault::shim
