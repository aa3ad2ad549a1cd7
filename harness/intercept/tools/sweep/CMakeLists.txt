cufault_add_tool(sweep
  HOST
    output_judge.cpp
    site_result.cpp
    sweep.cpp
    sweep_json.cpp
    sweep_junit.cpp
    sweep_text.cpp
  SHIM shim/site_list.cpp
)
target_link_libraries(cufault_sweep PUBLIC cufault::inject)
