#include <algorithm>

#include <cufault/recovery/breaker.hpp>

#include "options.hpp"

namespace cufault::recovery {

Breaker::Breaker(const BreakerOptions& options) : options_(options) {
  require_between("breaker.most_error_rate", options.most_error_rate, 0, 1);
  require_between("breaker.window", static_cast<double>(options.window), 1, 100'000'000);
  require_duration("breaker.cooldown", options.cooldown, Seconds(0));
  require_duration("breaker.longest_cooldown", options.longest_cooldown, options.cooldown);
}

bool Breaker::record(bool failed, Instant now) {
  if (is_open_) {
    return false;
  }
  ++batches_;
  if (!failures_.empty() && batches_ - failures_.front() >= options_.window) {
    failures_.pop_front();
  }
  if (failed) {
    failures_.push_back(batches_);
  }
  // Over the whole window even before it has filled, or one early failure would be a high rate.
  if (static_cast<double>(failures()) / static_cast<double>(options_.window) >
      options_.most_error_rate) {
    open(now);
  }
  return is_open_;
}

void Breaker::open(Instant now) {
  is_open_ = true;
  cooldown_ = options_.cooldown;
  next_probe_ = now + cooldown_;
}

void Breaker::record_probe(bool healthy, Instant now) {
  if (healthy) {
    is_open_ = false;
    failures_.clear();
  } else {
    cooldown_ = std::min(cooldown_ * 2, options_.longest_cooldown);
    next_probe_ = now + cooldown_;
  }
}

}  // namespace cufault::recovery
