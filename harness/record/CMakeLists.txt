cufault_add_library(record
  json_parts.cpp
  junit_document.cpp
  machine.cpp
  output_format.cpp
  timestamp.cpp
  version.cpp
)
target_link_libraries(cufault_record
  PUBLIC cufault::model cufault_fmt cufault_pugixml nlohmann_json::nlohmann_json
)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS CUFAULT_VERSION="${PROJECT_VERSION}"
)
