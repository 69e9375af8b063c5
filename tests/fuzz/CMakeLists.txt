# Only a sanitized build can link them. Any other still lists them, for clang-tidy.
foreach(name manifest path policy review)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ownerguard_server)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
