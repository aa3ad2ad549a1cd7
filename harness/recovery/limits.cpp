#include "limits.hpp"

#include <iomanip>
#include <stdexcept>

#include <cufault/base/text.hpp>

namespace cufault::recovery {

void require_between(std::string_view option, double value, double least, double most) {
  if (const bool fits = least <= value && value <= most; !fits) {  // NaN does not.
    throw std::invalid_argument(concat(std::setprecision(12), "cufault::recovery: ", option, " is ",
                                       value, ", and must be from ", least, " to ", most));
  }
}

void require_span(std::string_view option, Seconds value, Seconds least) {
  require_between(concat(option, ", in seconds,"), value.count(), least.count(),
                  Seconds(std::chrono::days(1)).count());
}

}  // namespace cufault::recovery
