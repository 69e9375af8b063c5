cmake_minimum_required(VERSION 3.25)
project(ownerguard VERSION 0.3.0 LANGUAGES CXX)

option(OWNERGUARD_TESTS "Build the unit tests" OFF)
option(OWNERGUARD_WERROR "Treat compiler warnings as errors" OFF)
set(OWNERGUARD_SANITIZE "" CACHE STRING "With clang: address (with UBSan and the fuzzers) or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
add_compile_options(-Wall -Wextra $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety> $<$<BOOL:${OWNERGUARD_WERROR}>:-Werror>)
if(OWNERGUARD_SANITIZE STREQUAL address)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
elseif(OWNERGUARD_SANITIZE STREQUAL thread)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()

find_path(BEAST_INCLUDE_DIR boost/beast/http/parser.hpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL 7.85 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(reproc++ REQUIRED)
find_package(simdjson 4.6 REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_library(LIBYAML yaml REQUIRED)

include(cmake/embed.cmake)
include(cmake/folder_units.cmake)

file(GLOB base_sources CONFIGURE_DEPENDS base/*.cpp)
add_library(ownerguard_base STATIC ${base_sources})
target_include_directories(ownerguard_base PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(ownerguard_base SYSTEM PUBLIC ${BEAST_INCLUDE_DIR})
target_link_libraries(ownerguard_base
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE OpenSSL::Crypto simdjson::simdjson yaml-cpp::yaml-cpp ${LIBYAML})

file(GLOB certs_sources CONFIGURE_DEPENDS certs/*.cpp)
add_library(ownerguard_certs STATIC ${certs_sources})
target_link_libraries(ownerguard_certs PUBLIC ownerguard_base PRIVATE OpenSSL::Crypto)

file(GLOB_RECURSE policies_sources CONFIGURE_DEPENDS policies/*.cpp)
add_library(ownerguard_policies STATIC ${policies_sources} ${PACKS_SOURCE})
target_link_libraries(ownerguard_policies PUBLIC ownerguard_base)

file(GLOB_RECURSE server_sources CONFIGURE_DEPENDS server/*.cpp)
file(GLOB commands_sources CONFIGURE_DEPENDS server/cli/*.cpp server/tools/run/*.cpp)
list(REMOVE_ITEM server_sources ${commands_sources})
add_library(ownerguard_server STATIC ${server_sources} ${DEFINITIONS_SOURCE} ${GATE_SOURCE})
target_compile_definitions(ownerguard_server PUBLIC OWNERGUARD_VERSION="${PROJECT_VERSION}")
target_link_libraries(ownerguard_server
  PUBLIC ownerguard_policies ownerguard_certs Threads::Threads
  PRIVATE CURL::libcurl OpenSSL::SSL prometheus-cpp::core reproc++ simdjson::simdjson spdlog::spdlog)

# Apart from the rest, as the unit tests and the fuzzers have no use for them.
list(REMOVE_ITEM commands_sources ${PROJECT_SOURCE_DIR}/server/cli/main.cpp)
add_library(ownerguard_commands STATIC ${commands_sources})
target_link_libraries(ownerguard_commands PUBLIC ownerguard_server)

foreach(library base certs policies server commands)
  compile_by_folder(ownerguard_${library})
endforeach()

add_executable(ownerguard server/cli/main.cpp)
target_link_libraries(ownerguard PRIVATE ownerguard_commands CLI11::CLI11)
# Under this name on PATH, it is `kubectl ownerguard`.
add_custom_command(TARGET ownerguard POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink ownerguard ${PROJECT_BINARY_DIR}/kubectl-ownerguard)

include(cmake/install.cmake)

if(OWNERGUARD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
