find_package(doctest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(OWNERGUARD_SANITIZE STREQUAL thread)
  list(FILTER sources INCLUDE REGEX "/(main|scenario|concurrent_[a-z_]*)\\.cpp$")
endif()
add_executable(unit_tests ${sources})
# Tests take longer to optimise than to run.
target_compile_options(unit_tests PRIVATE -O0)
target_compile_definitions(unit_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# Not by folder: under clang, doctest names a case by its line alone.
target_precompile_headers(unit_tests PRIVATE <algorithm> <chrono> <functional> <future> <map> <memory> <optional> <set>
                          <string> <thread> <variant> <vector> <fmt/format.h>)
target_link_libraries(unit_tests PRIVATE ownerguard_server doctest::doctest nlohmann_json::nlohmann_json rapidcheck)
