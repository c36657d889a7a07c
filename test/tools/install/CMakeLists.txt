# Builds the examples as a user's project would. WANTED is the version to ask for, if any.
cmake_minimum_required(VERSION 3.10)
project(examples C)

find_package(dat2 ${WANTED} REQUIRED)
foreach(program server client)
  add_executable(${program} ../../../examples/${program}.c ../../../examples/common.c)
  target_link_libraries(${program} PRIVATE dat2::dat2)
endforeach()
