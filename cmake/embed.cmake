# Compiles the packs, the example cases, the CRDs and the gate into the binary. The results are the *_SOURCE files.
function(sources_of variable)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  set(sources "")
  foreach(file IN LISTS files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${PROJECT_SOURCE_DIR}/${file} text)
    string(APPEND sources "{\"${file}\", R\"pack(${text})pack\"},\n")
  endforeach()
  set(${variable} "${sources}" PARENT_SCOPE)
endfunction()

sources_of(PACK_SOURCES policies/packs/*/policies.yaml)
sources_of(EXAMPLE_SOURCES policies/rules/cases.yaml policies/packs/*/cases.yaml)
set(PACKS_SOURCE ${PROJECT_BINARY_DIR}/generated/packs.cpp)
configure_file(policies/packs/packs.cpp.in ${PACKS_SOURCE} @ONLY)

sources_of(DEFINITION_SOURCES charts/ownerguard/definitions.yaml)
set(DEFINITIONS_SOURCE ${PROJECT_BINARY_DIR}/generated/definitions.cpp)
configure_file(server/config/definitions.cpp.in ${DEFINITIONS_SOURCE} @ONLY)

sources_of(GATE_SOURCES charts/ownerguard/gate.yaml)
set(GATE_SOURCE ${PROJECT_BINARY_DIR}/generated/gate_source.cpp)
configure_file(server/registration/gate_source.cpp.in ${GATE_SOURCE} @ONLY)
