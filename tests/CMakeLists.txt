add_subdirectory(bench)
add_subdirectory(fuzz)
add_subdirectory(unit)

add_library(sanitizer_options OBJECT EXCLUDE_FROM_ALL sanitizer_options.cpp)
target_compile_definitions(sanitizer_options PRIVATE OWNERGUARD_REPORTS="${PROJECT_BINARY_DIR}/reports")
if(OWNERGUARD_SANITIZE STREQUAL address)
  target_link_libraries(ownerguard PRIVATE sanitizer_options)
endif()

function(add_pytest name)
  add_test(NAME ${name} COMMAND ${CMAKE_PREFIX_PATH}/bin/python -m pytest ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 3600 ENVIRONMENT_MODIFICATION
                       "PATH=path_list_prepend:${CMAKE_PREFIX_PATH}/bin;PYTHONNOUSERSITE=set:1")
endfunction()

add_test(NAME unit COMMAND unit_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_pytest(cli tests/cli)

# These wait for much of their time, so more run side by side than two cores could compute.
add_pytest(cluster tests/cluster -m "not alone" --numprocesses=3)
set_tests_properties(cluster PROPERTIES PROCESSORS 3 COST 1000)

add_pytest(alone tests/cluster -m alone)
set_tests_properties(alone PROPERTIES RUN_SERIAL ON)

# That every expression compiles on the oldest Kubernetes, and that it keeps the disks. `make oldest-test` runs more.
add_pytest(oldest tests/cluster/test_registration.py tests/cluster/test_disks.py
           tests/cluster/test_trash.py::test_each_way_to_lose_a_claim_is_told_listed_and_undone
           tests/cluster/test_trash.py::test_the_role_can_take_the_steps_of_the_trash_and_no_others)
set_tests_properties(oldest PROPERTIES ENVIRONMENT CONTROL_PLANE_BIN=${CMAKE_PREFIX_PATH}/oldest/bin)

# Side by side, Go's programs would spend a tenth of the CPU on idle threads, and on handing memory back and forth.
set_property(TEST cli cluster oldest APPEND PROPERTY ENVIRONMENT GOMAXPROCS=1 GODEBUG=madvdontneed=0)
