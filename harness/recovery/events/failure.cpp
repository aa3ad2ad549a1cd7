#include <algorithm>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/recovery/failure.hpp>

namespace cufault::recovery {

std::string to_string(const Failure& failure) {
  std::string text = concat(failure.file, ":", failure.line, ": ", failure.operation, ": ",
                            error_name(failure.code), " (", name_of(failure.error_class), ")");
  if (!failure.detail.empty()) {
    text += concat(", from ", failure.detail);
  }
  // A non-sticky error comes from the failed call itself, so the other operations do not matter.
  if (needs_new_process(failure.error_class) && !failure.in_flight.empty()) {
    std::vector<std::string> names;
    if (failure.more_in_flight > 0) {
      names.push_back(concat(failure.more_in_flight, " earlier"));
    }
    std::ranges::transform(failure.in_flight, std::back_inserter(names), &Operation::name);
    text += concat("; in flight: ", join(names, ", "));
  }
  return one_line(text);
}

OperationError::OperationError(Failure failure)
    : Error(failure.code, failure.operation, failure.file.c_str(), failure.line),
      parts_(std::make_shared<Parts>(Parts{to_string(failure), std::move(failure)})) {}

}  // namespace cufault::recovery
