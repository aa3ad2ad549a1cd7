// The shim half of `inject on-request`: applies rules from one request of the program's to the
// next.

#include <atomic>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/shim/session.hpp>

#include "injector.hpp"

namespace cufault::shim {
namespace {

class InjectorOnRequest final : public Tool {
 public:
  InjectorOnRequest(const InjectOnRequestSettings& /*settings*/, Session& session)
      : session_(&session), counters_(&session.log().counters<InjectOnRequestCounters>()) {}

  [[nodiscard]] EventMask wants() const override { return site_events; }

  CUresult intercept(const Event& event, const Run& next) override {
    Tool* const injector = active_.load(std::memory_order_acquire);
    return injector != nullptr && event.is_among(injector->wants())
               ? injector->intercept(event, next)
               : next();
  }

  void respond(const Request& request, Answer& answer) override {
    ++shared(counters_->requests);
    const std::scoped_lock lock(mutex_);
    if (request.verb == "begin-inject") {
      begin(request.argument);
    } else if (request.verb == "end-inject" && active_.exchange(nullptr) != nullptr) {
      Injection& ended = *injections_.back();
      for (std::size_t index = 0; index < ended.settings.rules.size(); ++index) {
        auto& [matched, fired] = ended.counters.rules.at(index);
        answer[concat("matched.", index)] = std::to_string(shared(matched).load());
        answer[concat("fired.", index)] = std::to_string(shared(fired).load());
      }
    }
  }

 private:
  struct Injection {
    InjectSettings settings{};
    InjectCounters counters{};
    std::unique_ptr<Tool> injector{};
  };

  void begin(std::string_view lines) {
    if (active_ != nullptr) {
      throw std::invalid_argument("other rules still apply; give them all at once");
    }
    auto made = std::make_unique<Injection>();
    for (const auto& rule : split(lines, '\n')) {
      made->settings.rules.emplace_back(rule);
    }
    if (made->settings.rules.empty() || made->settings.rules.size() > max_rules) {
      throw std::invalid_argument(concat("give from 1 to ", max_rules, " rules"));
    }
    made->injector = make_late_injector(made->settings, *session_, made->counters);
    active_ = injections_.emplace_back(std::move(made))->injector.get();
  }

  Session* session_;
  InjectOnRequestCounters* counters_;
  std::mutex mutex_;
  /// Never erased from, since another thread may still be in a call that an injector intercepts.
  std::vector<std::unique_ptr<Injection>> injections_;
  std::atomic<Tool*> active_{nullptr};
};

const ToolRegistration<InjectorOnRequest, InjectOnRequestSettings> on_request_registration;

}  // namespace
}  // namespace cufault::shim
