cufault_add_library(sweep
  output_judge.cpp
  site_result.cpp
  sweep.cpp
  sweep_json.cpp
  sweep_junit.cpp
  sweep_text.cpp
)
target_link_libraries(cufault_sweep PUBLIC cufault::launcher)
