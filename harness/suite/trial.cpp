#include <cufault/suite/trial.hpp>

#include "trial_state.hpp"

namespace cufault {

bool Trial::faulty() const { return state_->role() == Role::fault; }

cudaStream_t Trial::stream() { return state_->stream(); }

Checks Trial::checks() { return state_->checks(); }

void Trial::sync(const std::string& name) {
  state_->open_gate();
  step(Point::sync, name, [&] { return state_->wait_for_device(); });
}

void Trial::verify(const std::string& claim, bool holds) {
  state_->end_step({.point = Point::result, .name = claim}, !holds);
}

void Trial::evidence(const std::string& damage, bool seen) {
  state_->end_step({.point = Point::none, .name = damage}, seen);
}

void Trial::skip(const std::string& reason) { throw detail::Skipped{reason}; }

void Trial::step(Point point, const std::string& name,
                 const std::function<detail::Returned()>& action) {
  state_->take_step({.point = point, .name = name}, [&] {
    detail::Returned returned = action();
    if (point == Point::launch && returned.error == 0 && !returned.status) {
      returned.error = static_cast<int>(cudaGetLastError());
    }
    return returned;
  });
}

void Trial::hold_stream() { state_->close_gate(); }

void Trial::load(const void* kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "cudaFuncGetAttributes");
}

}  // namespace cufault
