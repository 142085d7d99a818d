file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(solvent_unit_tests ${sources})
target_link_libraries(solvent_unit_tests PRIVATE solvent_internal GTest::gtest_main)
# More threads than a small machine has, so that the pool is tested everywhere.
gtest_discover_tests(solvent_unit_tests DISCOVERY_MODE PRE_TEST
                     PROPERTIES ENVIRONMENT SOLVENT_NUM_THREADS=4 TIMEOUT 120)

set(wide_objects ${solvent_simd_objects})
list(FILTER wide_objects INCLUDE REGEX avx)
if(wide_objects)
  add_test(NAME simd_objects_share_nothing
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/simd-objects-share-nothing ${wide_objects})
endif()
