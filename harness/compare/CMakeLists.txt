cufault_add_library(compare
  accepted.cpp
  caveats.cpp
  change.cpp
  diff.cpp
  fleet.cpp
  fleet_history.cpp
  fleet_peers.cpp
  fleet_records.cpp
  fleet_roster.cpp
  json.cpp
  json_reading.cpp
  node_list.cpp
  read_fleet.cpp
  read_record.cpp
  read_results.cpp
  result_changes.cpp
  stored_record.cpp
)
target_link_libraries(cufault_compare
  PUBLIC cufault::record
  PRIVATE cufault::system fmt::fmt-header-only nlohmann_json::nlohmann_json
)
