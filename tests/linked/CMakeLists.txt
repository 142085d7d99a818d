set(no_dlopen ${CMAKE_CURRENT_SOURCE_DIR}/imports-no-dlopen)

if(solvent_is_restricted)
  if(SOLVENT_LINK_VENDORS)
    add_test(NAME linked_imports_no_dlopen COMMAND ${no_dlopen} $<TARGET_FILE:solvent>)
    set_tests_properties(linked_imports_no_dlopen PROPERTIES LABELS linked)
  endif()
  if(SOLVENT_INSTALL AND cpu IN_LIST solvent_backends)
    add_test(NAME linked_install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install ${PROJECT_BINARY_DIR}
                                         ${CMAKE_INSTALL_LIBDIR} "${solvent_backends}")
    set_tests_properties(linked_install PROPERTIES LABELS linked SKIP_RETURN_CODE 77 ENVIRONMENT
                                                   "CMAKE=${CMAKE_COMMAND};CC=${CMAKE_C_COMPILER}")
  endif()
  return()
endif()

find_library(SOLVENT_TEST_LAPACK NAMES libopenblas.so.0 liblapack.so.3)

# Makes `name`, a libsolvent.so in a folder of that name, as SOLVENT_LINK_VENDORS would, but from this
# build's objects. It has the CPU and the BACKENDS, whose linked.cpp gets SOLVENT_LINKS_<each of LINKS>
# and whose stand-ins are the LIBRARIES. A program links it in place of `solvent`, or runs with its
# folder in LD_LIBRARY_PATH. There is no such target unless SOLVENT_TEST_LAPACK was found.
function(solvent_add_linked_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "BACKENDS;LINKS;LIBRARIES")
  if(NOT SOLVENT_TEST_LAPACK)
    return()
  endif()
  set(SOLVENT_LAPACK_LIBRARY ${SOLVENT_TEST_LAPACK})
  include(${PROJECT_SOURCE_DIR}/src/backends/cpu/link.cmake)
  solvent_choose_sources(chosen "cpu;${arg_BACKENDS}" ON)
  add_library(${name} SHARED ${chosen_sources} ${solvent_simd_objects}
              "$<FILTER:$<TARGET_OBJECTS:solvent_internal>,EXCLUDE,${chosen_left_out}>")
  list(TRANSFORM arg_LINKS PREPEND SOLVENT_LINKS_)
  target_compile_definitions(${name} PRIVATE ${chosen_definitions} ${solvent_vendor_definitions}
                                             ${arg_LINKS})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include
                                     PRIVATE ${PROJECT_SOURCE_DIR}/src)
  solvent_link_shared(${name} ${arg_LIBRARIES} ${solvent_vendor_libraries})
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY
                                           ${CMAKE_CURRENT_BINARY_DIR}/${name})
endfunction()

# The CUDA back end, linked to the emulator, with no variable that names it.
add_library(solvent_linked_products SHARED ../loader/libraries/failing.cpp)
target_compile_definitions(solvent_linked_products PRIVATE PRODUCTS)
target_link_libraries(solvent_linked_products PRIVATE solvent_symbol_tables)
solvent_add_linked_library(
  solvent_linked_emulator BACKENDS cuda plugin LINKS CUDA_DRIVER NVRTC CUBLASLT CUSPARSE
  LIBRARIES solvent_emulator_driver solvent_emulator_compiler solvent_linked_products)
if(NOT TARGET solvent_linked_emulator)
  add_test(NAME linked_emulator COMMAND sh -c "echo 'no LAPACK to link'; exit 77")
  set_tests_properties(linked_emulator PROPERTIES LABELS linked SKIP_RETURN_CODE 77)
  return()
endif()
add_test(NAME linked_emulator COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/emulator
                                      $<TARGET_FILE:solvent_linked_emulator> ${PROJECT_BINARY_DIR})
set_tests_properties(linked_emulator PROPERTIES LABELS linked)
