# The test programs again, over copies of the library that are compiled with sanitizers. Nothing here
# is a part of the ordinary build or test run: `make test-sanitizers` asks for it.

# What the originals name, and only their own folders have found.
solvent_dependency(xsimd xtensor-stack/xsimd 13.2.0)
solvent_dependency(nlohmann_json nlohmann/json v3.11.3)

set(address_flags -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
set(thread_flags -fsanitize=thread)
# The CPU's kernels are slow to compile, so they get these types: float32 and complex128, and the
# float64 that the tests of threads use.
set(address_dtypes 0 3)
set(thread_dtypes 1)

# Compiles the sources of `original` again as the objects `original`_`kind`. Without optimisation
# that is several times quicker, and the tests spend little of their time in this code.
function(add_sanitized_objects original kind)
  get_target_property(sources ${original} SOURCES)
  get_target_property(folder ${original} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "kernel_sources")
  list(TRANSFORM sources PREPEND ${folder}/ REGEX "^[^/]")
  set(copy ${original}_${kind})
  add_library(${copy} OBJECT EXCLUDE_FROM_ALL ${sources})
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
    set_property(TARGET ${copy} PROPERTY ${property} $<TARGET_PROPERTY:${original},${property}>)
  endforeach()
  get_target_property(is_one_unit ${original} UNITY_BUILD)
  set_target_properties(${copy} PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD ${is_one_unit}
                                           UNITY_BUILD_BATCH_SIZE 0)
  # As one option, since CMake drops those that the original has too.
  list(JOIN ${kind}_flags " " flags)
  target_compile_options(${copy} PRIVATE "SHELL:-O0 -g1 -w -D_GLIBCXX_ASSERTIONS ${flags} ${ARGN}")
endfunction()

# Of the CPU's kernels, only those that this machine chooses.
set(widest scalar)
file(READ /proc/cpuinfo processor LIMIT 8192)
foreach(set baseline avx2 avx512)
  string(REPLACE avx512 avx512bw feature ${set})
  if(TARGET solvent_simd_${set}_0 AND (set STREQUAL baseline OR processor MATCHES " ${feature}"))
    set(widest ${set})
  endif()
endforeach()

foreach(kind address thread)
  add_sanitized_objects(solvent_internal ${kind})
  target_precompile_headers(
    solvent_internal_${kind} PRIVATE <algorithm> <array> <atomic> <complex> <filesystem> <fstream>
    <functional> <list> <map> <memory> <mutex> <optional> <span> <string> <vector> <fmt/format.h>)
  set(${kind}_objects $<TARGET_OBJECTS:solvent_internal_${kind}>)
  foreach(dtype IN LISTS ${kind}_dtypes)
    foreach(original solvent_simd_${widest}_${dtype} solvent_simd_${widest}_paired_${dtype})
      if(TARGET ${original})
        add_sanitized_objects(${original} ${kind} -Og)
        list(APPEND ${kind}_objects $<TARGET_OBJECTS:${original}_${kind}>)
      endif()
    endforeach()
  endforeach()
endforeach()
add_sanitized_objects(solvent_formats address)
# ThreadSanitizer must see the atomics with which the cases' threads hand things over.
add_sanitized_objects(solvent_cases thread)

file(GLOB plugin_sources ${PROJECT_SOURCE_DIR}/examples/plugin/*.c)
add_library(solvent_example_plugin MODULE EXCLUDE_FROM_ALL ${plugin_sources})
target_include_directories(solvent_example_plugin PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(solvent_example_plugin PRIVATE Threads::Threads m)
set_target_properties(solvent_example_plugin PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_custom_target(solvent_sanitized)
add_dependencies(solvent_sanitized solvent_example_plugin)

# Links `original` again, beside itself, as `original`_`kind`. The sanitized objects, and any further
# ones, come first, so that the others give only what has no sanitized copy.
function(add_sanitized_program original kind)
  set(copy ${original}_${kind})
  add_executable(${copy} EXCLUDE_FROM_ALL ${${kind}_objects} ${ARGN} $<TARGET_OBJECTS:${original}>)
  get_target_property(libraries ${original} LINK_LIBRARIES)
  get_target_property(folder ${original} BINARY_DIR)
  target_link_libraries(${copy} PRIVATE ${libraries} solvent_internal)
  target_link_options(${copy} PRIVATE ${${kind}_flags} $<TARGET_PROPERTY:${original},LINK_OPTIONS>)
  set_target_properties(${copy} PROPERTIES LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY ${folder})
  add_dependencies(${copy} ${original})
  add_dependencies(solvent_sanitized ${copy})
endfunction()

set(formats $<TARGET_OBJECTS:solvent_formats_address>)
add_sanitized_program(solvent_conformance address ${formats})
add_sanitized_program(solvent_conformance thread $<TARGET_OBJECTS:solvent_cases_thread>)
add_sanitized_program(solvent_cli_tests address ${formats})
add_sanitized_program(solvent_c_tests address)
foreach(kind address thread)
  add_sanitized_program(solvent_unit_tests ${kind})
  add_sanitized_program(solvent_loader_tests ${kind})

  add_executable(solvent_faults_${kind} EXCLUDE_FROM_ALL faults.cpp ${${kind}_objects})
  target_link_libraries(solvent_faults_${kind} PRIVATE solvent_internal)
  target_link_options(solvent_faults_${kind} PRIVATE ${${kind}_flags})
  add_dependencies(solvent_sanitized solvent_faults_${kind})
endforeach()

# The arguments after `argument` are variables for the environment.
function(add_sanitized_test name program argument)
  add_test(NAME sanitized_${name} CONFIGURATIONS sanitizers
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:${program}> ${argument})
  set_tests_properties(sanitized_${name} PROPERTIES LABELS sanitizers ENVIRONMENT "${ARGN}")
endfunction()
function(add_sanitized_gtest name program filter)
  add_sanitized_test(${name} ${program} --gtest_filter=${filter} GTEST_BRIEF=1 ${ARGN})
endfunction()

set(emulated SOLVENT_TEST_DEVICE=cuda SOLVENT_TEST_SCALE=emulator ${SOLVENT_EMULATOR_ENVIRONMENT})
set(on_rocm SOLVENT_TEST_DEVICE=rocm SOLVENT_TEST_SCALE=quick SOLVENT_TEST_ROUTE=vendor
            ${SOLVENT_ROCM_STANDIN_ENVIRONMENT} SOLVENT_ROCM_PATH=${SOLVENT_ROCM_STANDIN_FOLDER}/7.0/bare)
set(cuda_like SOLVENT_TEST_SCALE=quick SOLVENT_DEVICE_PATH=${PROJECT_BINARY_DIR}/tests/cuda_like)
set(threaded Process.*:Soak.*:Lifetime.*:*threads_and_queues*)

set(program solvent_conformance_address)
add_sanitized_gtest(address_cpu ${program} -Judge.* SOLVENT_TEST_SCALE=quick)
add_sanitized_gtest(address_cpu_threads ${program} ${threaded})
add_sanitized_gtest(address_emulator ${program} ${threaded} ${emulated})
add_sanitized_gtest(address_rocm ${program} -Judge.* ${on_rocm})
add_sanitized_gtest(address_cuda_like ${program} -Judge.* ${cuda_like} SOLVENT_TEST_DEVICE=beta-plain:1)
add_sanitized_gtest(address_cuda_products ${program} matmul.*:spmm.*:sddmm.*:conversions.*
                    ${cuda_like} SOLVENT_TEST_DEVICE=acme-plain)
# Unlike a GPU, the example serves a forked child.
add_sanitized_gtest(address_plugin ${program} -Judge.*:Lifetime.Fork* SOLVENT_TEST_SCALE=quick
                    SOLVENT_TEST_DEVICE=example SOLVENT_PLUGIN_PATH=$<TARGET_FILE:solvent_example_plugin>)
add_sanitized_gtest(address_formats solvent_cli_tests_address Formats.*:Forms.*:Tables.*)
add_sanitized_test(address_c solvent_c_tests_address "" SOLVENT_TEST_DEVICE=cpu)

set(program solvent_conformance_thread)
add_sanitized_gtest(thread_cpu ${program} ${threaded}-Soak.*)
add_sanitized_gtest(thread_emulator ${program} ${threaded} ${emulated})
add_sanitized_gtest(thread_rocm ${program} ${threaded} ${on_rocm})
add_sanitized_gtest(thread_cuda_like ${program} ${threaded} ${cuda_like} SOLVENT_TEST_DEVICE=acme-plain)

add_sanitized_gtest(address_unit solvent_unit_tests_address *)
add_sanitized_gtest(thread_unit solvent_unit_tests_thread Pool.*:Fork.*)
foreach(kind address thread)
  add_sanitized_gtest(${kind}_loader solvent_loader_tests_${kind} Cache.*:Cuda.*:Loader.*)
endforeach()

# Each sanitizer must report a fault that happens inside the library.
function(expect_report fault program report)
  add_sanitized_test(notices_${fault} ${program} ${fault})
  set_tests_properties(sanitized_notices_${fault} PROPERTIES PASS_REGULAR_EXPRESSION ${report})
endfunction()
expect_report(overrun solvent_faults_address "AddressSanitizer: heap-buffer-overflow")
expect_report(misalignment solvent_faults_address "runtime error: [^\n]*misaligned")
expect_report(race solvent_faults_thread "ThreadSanitizer: data race")
