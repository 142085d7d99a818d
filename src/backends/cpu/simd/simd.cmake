# Compiles kernels.cpp for each instruction set and type, and lists the objects in
# solvent_simd_objects. ../instruction_set.cpp has the same sets, and chooses one at run time.
solvent_dependency(xsimd xtensor-stack/xsimd 13.2.0)

set(sets scalar)
set(scalar_flags -DSV_SINGLE_LANE)
set(avx2_flags -mavx2 -mfma)
set(avx512_flags -mavx512f -mavx512cd -mavx512dq -mavx512bw -mfma)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 warns of its own AVX-512 header.
  list(APPEND avx512_flags -Wno-uninitialized -Wno-maybe-uninitialized)
  # And it vectorizes a loop over complex squares wrongly, counting the real parts twice.
  list(APPEND scalar_flags -fno-tree-vectorize -ftree-slp-vectorize)
endif()
# With AVX2, GCC copies a complex vector or a pair in pieces of 16 bytes, which stall the next load.
# Before version 12 it cannot be told otherwise, so there the paired kernels have one register too.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(pairing_flags -DSV_PAIRED)
elseif(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  list(APPEND avx2_flags -mmove-max=256 -mstore-max=256)
  # Scheduling interleaves the two registers' work.
  set(pairing_flags -DSV_PAIRED -fschedule-insns -fsched-pressure)
endif()
set(avx2_paired_flags ${avx2_flags} ${pairing_flags})
set(avx512_paired_flags ${avx512_flags} ${pairing_flags})
if(CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
  list(APPEND sets baseline avx2 avx2_paired avx512 avx512_paired)
elseif(CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND sets baseline)
endif()

# The arguments after `dtype` are flags.
function(add_simd_kernels variant dtype)
  set(target solvent_simd_${variant})
  add_library(${target} OBJECT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kernels.cpp)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${target} SYSTEM PRIVATE
                             $<TARGET_PROPERTY:xsimd,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(${target} PRIVATE SV_VARIANT=${variant} SV_DTYPE=${dtype})
  # -O3 takes twice as long for no gain. Without inlining, as in a debug build, the linker could
  # give one instruction set's copy of a library's function to another.
  target_compile_options(${target} PRIVATE -O2 -fno-math-errno -ffp-contract=fast ${ARGN})
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden EXPORT_COMPILE_COMMANDS OFF)
endfunction()

foreach(set IN LISTS sets)
  foreach(dtype RANGE 3)
    # A complex number is two registers already.
    if(set MATCHES _paired AND dtype GREATER 1)
      break()
    endif()
    add_simd_kernels(${set}_${dtype} ${dtype} ${${set}_flags})
    list(APPEND solvent_simd_objects $<TARGET_OBJECTS:solvent_simd_${set}_${dtype}>)
  endforeach()
endforeach()
set(solvent_simd_objects ${solvent_simd_objects} PARENT_SCOPE)

# clang-tidy takes every compilation of a file that it finds, and knows none of GCC's own flags. So
# it gets a real scalar one, and one of complex pairs that is never built.
set_target_properties(solvent_simd_scalar_1 PROPERTIES EXPORT_COMPILE_COMMANDS ON)
if(avx2 IN_LIST sets)
  add_simd_kernels(linted 2 -mavx2 -mfma -DSV_PAIRED)
  set_target_properties(solvent_simd_linted PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS ON)
endif()
