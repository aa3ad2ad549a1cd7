cufault_add_library(overhead
  bench.cpp
  bench_json.cpp
  bench_record.cpp
  bench_selection.cpp
  bench_text.cpp
  budget.cpp
  google_json.cpp
  schedule.cpp
  statistics.cpp
)
target_link_libraries(cufault_overhead PUBLIC cufault::machine)
