#include <cufault/model/request.hpp>

namespace cufault {
namespace {

bool names_a_case(RequestKind kind) {
  return kind == RequestKind::fault || kind == RequestKind::control;
}

}  // namespace

std::vector<std::string> to_arguments(const Request& request) {
  std::vector<std::string> arguments{std::string(request_flag), std::string(name_of(request.kind))};
  if (names_a_case(request.kind)) {
    arguments.push_back(request.case_name);
    arguments.emplace_back(name_of(request.detector));
  }
  return arguments;
}

std::optional<Request> parse_request(const std::vector<std::string>& arguments) {
  if (arguments.size() < 2 || arguments[0] != request_flag) {
    return std::nullopt;
  }
  const auto kind = from_name<RequestKind>(arguments[1]);
  if (!kind || arguments.size() != (names_a_case(*kind) ? 4U : 2U)) {
    return std::nullopt;
  }
  if (!names_a_case(*kind)) {
    return Request{.kind = *kind};
  }
  const auto detector = from_name<Detector>(arguments[3]);
  if (!detector) {
    return std::nullopt;
  }
  return Request{.kind = *kind, .case_name = arguments[2], .detector = *detector};
}

}  // namespace cufault
