# Read by CTest. cufault_discover_cases(<suite> [<argument>...]) adds a test for each case, named
# <suite's file name>/<case> and labelled with its risk.

function(cufault_discover_cases suite)
  get_filename_component(suite_name "${suite}" NAME)
  execute_process(
    COMMAND "${suite}" --ctest-list ${ARGN}
    OUTPUT_VARIABLE listing RESULT_VARIABLE failed ERROR_QUIET
  )
  # The lines are marked, because the suite's own code may print too.
  string(REGEX MATCHALL "cufault-case [^\n]+" lines "${listing}")
  if(failed OR NOT lines)
    # A test that fails with the cause, so that a broken suite cannot pass by having no tests.
    add_test("${suite_name}/cannot_list_its_cases" "${suite}" ${ARGN} --list)
    set_tests_properties("${suite_name}/cannot_list_its_cases" PROPERTIES
      FAIL_REGULAR_EXPRESSION ".*"
    )
    return()
  endif()

  # CTest succeeds even if it skips every test, so this one runs last and fails if no case passed.
  # The log is a temporary file, since the folder of an installed suite may be read-only.
  set(temporary "$ENV{TMPDIR}")
  if(NOT IS_DIRECTORY "${temporary}")
    set(temporary /tmp)
  endif()
  string(RANDOM LENGTH 16 run_id)
  set(log "${temporary}/cufault-ctest-${run_id}.log")
  add_test("${suite_name}/at_least_one_case_passed" "${suite}" --ctest-summary --ctest-log "${log}")
  set_tests_properties("${suite_name}/at_least_one_case_passed" PROPERTIES
    FIXTURES_CLEANUP "${suite_name}" SKIP_RETURN_CODE 77
  )

  foreach(line IN LISTS lines)
    string(REPLACE " " ";" fields "${line}")
    list(GET fields 1 case)
    list(GET fields 2 risk)
    list(GET fields 3 alone)
    add_test("${suite_name}/${case}" "${suite}" --ctest "${case}" --ctest-log "${log}" ${ARGN})
    set_tests_properties("${suite_name}/${case}" PROPERTIES
      LABELS "cufault;${risk}" RUN_SERIAL ${alone} SKIP_RETURN_CODE 77
      FIXTURES_REQUIRED "${suite_name}"
    )
  endforeach()
endfunction()
