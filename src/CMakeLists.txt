file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
solvent_choose_sources(chosen "${solvent_backends}" ${SOLVENT_LINK_VENDORS})
list(FILTER sources EXCLUDE REGEX "${chosen_left_out}")
list(FILTER sources EXCLUDE REGEX "/backends/cpu/simd/kernels\\.cpp$")
list(APPEND sources ${chosen_sources})
# On these files alone, so that a compiler cache serves the others to every kind of build.
set_property(SOURCE ${chosen_sources} PROPERTY COMPILE_DEFINITIONS ${chosen_definitions}
                                               ${solvent_vendor_definitions})

# Code that finds libraries or passes calls on gains nothing from the slower optimisations.
set(seldom_hot ${sources})
list(FILTER seldom_hot INCLUDE REGEX
     "/(loader/[^/]+|backends/((rocm|plugin)/[^/]+|cuda/config(ured)?|gpu/warm))\\.cpp$")
set_property(SOURCE ${seldom_hot} APPEND PROPERTY COMPILE_OPTIONS -O1)

set(solvent_simd_objects "")
if(cpu IN_LIST solvent_backends)
  include(backends/cpu/simd/simd.cmake)
endif()

file(GLOB_RECURSE kernels CONFIGURE_DEPENDS kernels/*.hpp)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/kernel_sources.cpp)
set(embed_script ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${embedded} -P
          ${embed_script}
  DEPENDS ${kernels} ${embed_script}
  COMMENT "Embedding the kernel sources")

# The library's code with its internals visible, for unit tests.
add_library(solvent_internal STATIC ${sources} ${embedded} ${solvent_simd_objects})
target_include_directories(solvent_internal PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_compile_definitions(solvent_internal PRIVATE SOLVENT_VERSION="${PROJECT_VERSION}")
target_link_libraries(solvent_internal PUBLIC solvent_fmt Threads::Threads
                                              ${CMAKE_DL_LIBS} ${solvent_vendor_libraries})
set_target_properties(solvent_internal PROPERTIES CXX_VISIBILITY_PRESET hidden
                                                  VISIBILITY_INLINES_HIDDEN ON)

if(DEFINED BUILD_SHARED_LIBS AND NOT BUILD_SHARED_LIBS)
  add_library(solvent STATIC $<TARGET_OBJECTS:solvent_internal> $<TARGET_OBJECTS:solvent_fmt>
                             ${solvent_simd_objects})
  # What a program in C would not link by itself.
  set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER cxx_runtime INCLUDE REGEX "\\+\\+|^m$")
  target_link_libraries(solvent PUBLIC ${solvent_vendor_libraries} ${cxx_runtime}
                                       ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS})
else()
  add_library(solvent SHARED $<TARGET_OBJECTS:solvent_internal> ${solvent_simd_objects})
  # Public, since a linker finds the dependency on a driver only by being given the driver's stub.
  set(shared_vendors ${solvent_vendor_libraries})
  list(FILTER shared_vendors INCLUDE REGEX "\\.so[.0-9]*$")
  target_link_libraries(solvent INTERFACE ${shared_vendors})
  solvent_link_shared(solvent ${solvent_vendor_libraries})
  if(SOLVENT_LINK_VENDORS AND CMAKE_INSTALL_RPATH_USE_LINK_PATH)
    # Or CMake pads the run path with an empty entry, which stands for the current directory.
    set_property(TARGET solvent PROPERTY BUILD_WITH_INSTALL_RPATH ON)
  endif()
endif()
add_library(solvent::solvent ALIAS solvent)
target_include_directories(solvent PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# Only where C++ is enabled: a project in C alone cannot resolve the feature.
target_compile_features(solvent PUBLIC $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
set_target_properties(
  solvent
  PROPERTIES LINKER_LANGUAGE CXX
             ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The same for solvent/sycl.hpp, without the demand for C++20, which some SYCL compilers cannot meet.
add_library(solvent_sycl INTERFACE)
add_library(solvent::sycl ALIAS solvent_sycl)
target_include_directories(solvent_sycl INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(solvent_sycl INTERFACE $<LINK_ONLY:solvent>)
set_property(TARGET solvent_sycl PROPERTY EXPORT_NAME sycl)
