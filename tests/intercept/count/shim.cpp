#include <cufault/count/messages.hpp>
#include <cufault/shim/session.hpp>

namespace cufault::shim {
namespace {

class LaunchCounter final : public Tool {
 public:
  LaunchCounter(const CountSettings& /*settings*/, const Session& session)
      : counters_(&session.log().counters<CountCounters>()) {}

  [[nodiscard]] EventMask wants() const override { return events<Launch>; }

  void after(const Event& /*event*/, CUresult result) override {
    shared(counters_->launches) += result == CUDA_SUCCESS ? 1 : 0;
  }

 private:
  CountCounters* counters_;
};

const ToolRegistration<LaunchCounter, CountSettings> launch_counter_registration;

}  // namespace
}  // namespace cufault::shim
