cufault_add_library(model
  basis.cpp
  bench_protocol.cpp
  benchmark.cpp
  case_info.cpp
  conclusion.cpp
  describe.cpp
  details.cpp
  detector_rules.cpp
  environment.cpp
  gpu.cpp
  judge.cpp
  observation.cpp
  output_digest.cpp
  protocol.cpp
  request.cpp
  result.cpp
)
target_link_libraries(cufault_model PUBLIC cufault::errors)
cufault_export(model IN suite HEADERS
  benchmark.hpp case_info.hpp detector.hpp expectation.hpp failed_check.hpp finding.hpp verdict.hpp
)
