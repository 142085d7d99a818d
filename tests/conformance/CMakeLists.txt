file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(solvent_conformance_cases OBJECT ${sources})
target_link_libraries(solvent_conformance_cases PUBLIC solvent_cases solvent_formats GTest::gtest)
cmake_path(SET data NORMALIZE ${PROJECT_SOURCE_DIR}/../shared/data)
set_source_files_properties(data_test.cpp PROPERTIES COMPILE_DEFINITIONS
                                                     SOLVENT_TEST_DATA="${data}")
set_source_files_properties(lifetime_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            SOLVENT_TEST_LINKED=$<BOOL:${SOLVENT_LINK_VENDORS}>)

# The second brings AddressSanitizer's run time, which the emulator's kernels then use.
foreach(program solvent_conformance solvent_conformance_asan)
  add_executable(${program})
  target_link_libraries(${program} PRIVATE solvent_conformance_cases)
endforeach()
target_link_options(solvent_conformance_asan PRIVATE -fsanitize=address)

# The arguments after `shards` are variables for the environment.
function(add_conformance name program shards)
  foreach(shard RANGE 1 ${shards})
    math(EXPR index "${shard} - 1")
    set(test conformance_${name}_${shard})
    add_test(NAME ${test} COMMAND ${program} --gtest_brief=1 --gtest_filter=-Judge.*)
    set_tests_properties(
      ${test} PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index};${ARGN}"
                         SKIP_RETURN_CODE 77 LABELS ${name} TIMEOUT 1200)
  endforeach()
endfunction()

add_test(NAME conformance_judge COMMAND solvent_conformance --gtest_filter=Judge.*)
add_conformance(cpu solvent_conformance 2 SOLVENT_TEST_DEVICE=cpu SOLVENT_TEST_SCALE=cpu)
# The own route again with each narrower instruction set; `make test-simd` runs all of their cases.
# A set that cannot run here is skipped.
foreach(set avx2 baseline scalar)
  add_conformance(cpu_${set} solvent_conformance 1 SOLVENT_TEST_DEVICE=cpu SOLVENT_TEST_SCALE=quick
                  SOLVENT_TEST_ROUTE=own SOLVENT_SIMD=${set} OPENBLAS_NUM_THREADS=1)
endforeach()
add_conformance(cuda solvent_conformance 4 SOLVENT_TEST_DEVICE=cuda SOLVENT_TEST_SCALE=full)
if(NOT TARGET solvent_emulator)
  return()
endif()
set(emulated SOLVENT_TEST_DEVICE=cuda ${SOLVENT_EMULATOR_ENVIRONMENT})
add_conformance(emulator solvent_conformance_asan 4 ${emulated} SOLVENT_TEST_SCALE=emulator)
foreach(mutant skipped_sweep dropped_conjugate missing_barrier)
  add_test(NAME mutant_${mutant}
           COMMAND ${PROJECT_SOURCE_DIR}/tests/emulator/mutants/run ${PROJECT_SOURCE_DIR}/src
                   ${SOLVENT_EMULATOR_KERNEL_CXX} $<TARGET_FILE:solvent_conformance> ${mutant})
  set_tests_properties(mutant_${mutant} PROPERTIES ENVIRONMENT "${emulated}" LABELS emulator)
endforeach()
# With this little shared memory, several blocks share the reduction of a matrix.
add_test(NAME conformance_emulator_64_KB COMMAND solvent_conformance_asan --gtest_brief=1
                                                 --gtest_filter=Blocked.eigh*:Blocked.svd*)
set_tests_properties(
  conformance_emulator_64_KB
  PROPERTIES ENVIRONMENT "${emulated};SOLVENT_TEST_SCALE=emulator;SOLVENT_EMULATOR_SHARED=65536"
             LABELS emulator)
