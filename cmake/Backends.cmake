# SOLVENT_BACKENDS and SOLVENT_LINK_VENDORS. A back end is a folder of src/backends, which may hold:
#
#   link.cmake   calls solvent_link_vendor for each library, when vendors are linked
#   linked.cpp   lists their symbols, and is compiled only then: see src/loader/linked.hpp
#   open.cpp     is compiled only when they are not
#   absent.cpp   is compiled in the folder's place when the back end is left out; by default
#                NAME::backend() is one that says so

function(solvent_known_backends result)
  set(root ${PROJECT_SOURCE_DIR}/src/backends)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*/*.cpp)
  list(TRANSFORM files REPLACE "/.*" "")
  list(REMOVE_DUPLICATES files)
  list(REMOVE_ITEM files gpu)
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# For a library with these back ends, sets:
#   PREFIX_left_out     a pattern for the sources of src, and their objects, that it does not take
#   PREFIX_sources      the sources that it takes in addition
#   PREFIX_definitions  what those are compiled with
function(solvent_choose_sources prefix backends linked)
  set(src ${PROJECT_SOURCE_DIR}/src)
  set(left_out "(backends/([^/]+/)?(absent|linked)|loader/linked)\\.cpp")
  set(sources "")
  set(linked_list "")
  set(absent_list "")
  solvent_known_backends(known)
  foreach(name IN LISTS known)
    set(folder ${src}/backends/${name})
    if(name IN_LIST backends)
      if(linked AND EXISTS ${folder}/linked.cpp)
        list(APPEND sources ${folder}/linked.cpp)
        string(APPEND linked_list "X(${name})")
      endif()
      continue()
    endif()
    string(APPEND left_out "|backends/${name}/[^/]+\\.cpp")
    if(EXISTS ${folder}/absent.cpp)
      list(APPEND sources ${folder}/absent.cpp)
    else()
      string(APPEND absent_list "X(${name})")
    endif()
    list(APPEND sources ${src}/backends/absent.cpp)
  endforeach()

  list(REMOVE_ITEM backends cpu plugin)
  if(NOT backends)
    string(APPEND left_out "|backends/gpu/.+\\.cpp")
  endif()
  if(linked)
    string(APPEND left_out "|loader/search\\.cpp|(loader|backends/[^/]+)/open\\.cpp")
    list(APPEND sources ${src}/loader/linked.cpp)
  endif()
  list(REMOVE_DUPLICATES sources)
  set(${prefix}_left_out "/(${left_out})(\\.o)?$" PARENT_SCOPE)
  set(${prefix}_sources "${sources}" PARENT_SCOPE)
  set(${prefix}_definitions SOLVENT_LINKED_BACKENDS=${linked_list}
                            SOLVENT_ABSENT_BACKENDS=${absent_list} PARENT_SCOPE)
endfunction()

# Links SOLVENT_<name>_LIBRARY and defines SOLVENT_LINKS_<name>. Unless the user has set it, to a
# list of files and flags or to OFF, it is found with the other arguments, which are find_library's.
macro(solvent_link_vendor name)
  if(NOT DEFINED SOLVENT_${name}_LIBRARY OR SOLVENT_${name}_LIBRARY MATCHES "NOTFOUND$")
    find_library(SOLVENT_${name}_LIBRARY ${ARGN})
  endif()
  if(SOLVENT_${name}_LIBRARY MATCHES "NOTFOUND$")
    message(FATAL_ERROR "SOLVENT_LINK_VENDORS: ${name} was not found. Set SOLVENT_${name}_LIBRARY to "
                        "its file, or to OFF to do without; or leave its back end out of "
                        "SOLVENT_BACKENDS, which now selects: ${solvent_backends}")
  elseif(SOLVENT_${name}_LIBRARY)
    message(STATUS "Solvent links ${name}: ${SOLVENT_${name}_LIBRARY}")
    list(APPEND solvent_vendor_libraries ${SOLVENT_${name}_LIBRARY})
    list(APPEND solvent_vendor_definitions SOLVENT_LINKS_${name})
  endif()
endmacro()

# Makes a shared library of Solvent's objects into libsolvent.so. The other arguments are linked.
function(solvent_link_shared target)
  set(exports ${PROJECT_SOURCE_DIR}/src/exports.map)
  target_link_libraries(${target} PRIVATE ${ARGN} solvent_fmt Threads::Threads ${CMAKE_DL_LIBS})
  # Never unloaded: its worker threads and fork handlers outlive any dlclose.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  if(ARGN)
    # A vendor's library that lacks a symbol fails the build, not the first run.
    target_link_options(${target} PRIVATE LINKER:-z,defs)
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME solvent VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
endfunction()

solvent_known_backends(known_backends)
string(REPLACE "," ";" solvent_backends "${SOLVENT_BACKENDS}")
if(solvent_backends STREQUAL all)
  set(solvent_backends ${known_backends})
endif()
list(REMOVE_DUPLICATES solvent_backends)
list(SORT solvent_backends)
set(unknown ${solvent_backends})
list(REMOVE_ITEM unknown ${known_backends})
if(NOT "${unknown}" STREQUAL "" OR "${solvent_backends}" STREQUAL "")
  list(JOIN known_backends ", " known_backends)
  message(FATAL_ERROR "SOLVENT_BACKENDS is '${SOLVENT_BACKENDS}': give all, or a list of one or "
                      "more of ${known_backends}")
endif()

set(solvent_vendor_libraries "")
set(solvent_vendor_definitions "")
if(SOLVENT_LINK_VENDORS)
  foreach(name IN LISTS solvent_backends)
    include(${PROJECT_SOURCE_DIR}/src/backends/${name}/link.cmake OPTIONAL)
  endforeach()
  # What is installed finds the vendors' libraries where the build did.
  if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
    set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endif()

set(solvent_is_restricted OFF)
if(SOLVENT_LINK_VENDORS OR NOT solvent_backends STREQUAL known_backends
   OR (DEFINED BUILD_SHARED_LIBS AND NOT BUILD_SHARED_LIBS))
  set(solvent_is_restricted ON)
endif()
