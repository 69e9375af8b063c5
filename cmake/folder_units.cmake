# Compiles the files of each folder as one unit, and those of server/tools/ together. Parsing and instantiating the same
# headers again for every small file would take several times as long, in each of the builds and in clang-tidy. So a
# file-local name must be unique in its unit.
function(compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(REGEX REPLACE "/tools/[a-z]+$" "/tools" folder ${folder})
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

  # Never built: it gives each file an entry in compile_commands.json, for editors.
  if(NOT OWNERGUARD_SANITIZE)
    add_library(${target}_files OBJECT EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${target}_files PRIVATE ${target} $<TARGET_PROPERTY:${target},LINK_LIBRARIES>)
  endif()
endfunction()
