cufault_add_tool(sweep
  HOST
    confinement.cpp expected_results.cpp file_overlay.cpp first_run.cpp overlay_commit.cpp
    result_judge.cpp resume.cpp site_result.cpp site_selection.cpp stable_content.cpp sweep.cpp
    sweep_output.cpp sweep_runner.cpp upper_layer.cpp
  SHIM shim/result_watch.cpp shim/site_list.cpp
)
target_link_libraries(cufault_sweep PUBLIC cufault::inject PRIVATE cufault_re2 ${CMAKE_DL_LIBS})

add_subdirectory(guard)
add_subdirectory(overlay)
add_dependencies(cufault_sweep cufault_guard cufault_overlay)
