// The shim half of `shake`: a tracer, on a schedule of its own.

#include <cufault/shake/messages.hpp>
#include <cufault/trace/shim/tracer.hpp>

#include "hold_queue.hpp"
#include "serial_runner.hpp"
#include "value_writer.hpp"

namespace cufault::shim::shaking {
namespace {

class Shaker final : private tracing::Schedule, public tracing::Tracer {
 public:
  Shaker(ShakeSettings settings, Session& session)
      : Tracer(options_for(settings, this), session, *this),
        settings_(std::move(settings)),
        values_(session.log(), settings_.kept_values),
        runner_(settings_, state(), values_),
        holds_(settings_, state(), runner_) {}

 private:
  static tracing::TracerOptions options_for(const ShakeSettings& settings, Shaker* self) {
    return {.inspects = true,
            .patterns = tracing::Patterns{settings.fresh_pattern, settings.freed_pattern,
                                          settings.redzone_pattern},
            .on_download = [self](const tracing::Operation& operation, std::size_t index) {
              self->values_.add_download(operation, index);
            }};
  }

  void start_context() override { runner_.disturbances().set_up(); }

  CUresult submit(const Event& event, const tracing::OperationPointer& operation,
                  const Execute& execute, const Run& next) override {
    if (holds_.hold(event, operation, execute)) {
      return CUDA_SUCCESS;
    }
    const auto [result, has_finished] =
        runner_.run(*operation, execute, event.stream, next, event.as<Launch>());
    if (result == CUDA_SUCCESS && !has_finished) {
      // It may be waiting for something that is held.
      holds_.forward({.details = OtherCall{}}, [] { return CUDA_SUCCESS; });
    }
    return result;
  }

  CUresult forward(const Event& event, const Run& next) override {
    if (const auto* const end = event.as<ContextEnd>()) {
      runner_.disturbances().forget(end->context);
    }
    return holds_.forward(event, next);
  }

  ShakeSettings settings_;
  ValueWriter values_;
  SerialRunner runner_;
  HoldQueue holds_;
};

const ToolRegistration<Shaker, ShakeSettings> shaker_registration;

}  // namespace
}  // namespace cufault::shim::shaking
