# A user's project, which installed.sh builds.
cmake_minimum_required(VERSION 3.12)
project(consumer C)

foreach(request "0.1" "99" "COMPONENTS;unknown")
  set(installed "${voxspan_DIR}")
  find_package(voxspan ${request} QUIET NO_DEFAULT_PATH)
  if(voxspan_FOUND)
    message(FATAL_ERROR "voxspan ${request} should not be found")
  endif()
  set(voxspan_DIR "${installed}" CACHE PATH "" FORCE)
endforeach()

find_package(voxspan ${VERSION} EXACT REQUIRED)
add_executable(program "${PROGRAM}")
target_link_libraries(program PRIVATE voxspan::voxspan)

if(HAS_MPI)
  find_package(voxspan REQUIRED COMPONENTS mpi)
  add_executable(ranks ranks.c)
  target_link_libraries(ranks PRIVATE voxspan::mpi)
endif()
