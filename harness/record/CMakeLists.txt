cufault_add_library(record
  bench_json.cpp
  bench_record.cpp
  budget.cpp
  json_parts.cpp
  json_writing.cpp
  list_json.cpp
  matrix.cpp
  program_json.cpp
  run_json.cpp
  statistics.cpp
  timestamp.cpp
  version.cpp
)
target_link_libraries(cufault_record
  PUBLIC cufault::model
  PRIVATE fmt::fmt-header-only nlohmann_json::nlohmann_json
)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS CUFAULT_VERSION="${PROJECT_VERSION}"
)
