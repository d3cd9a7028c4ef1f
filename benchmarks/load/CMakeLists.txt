# The load generator is built on epoll.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(numberhub-bench ${sources})
target_include_directories(numberhub-bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(numberhub-bench PRIVATE numberhub::client
                      CLI11::CLI11 fmt::fmt PkgConfig::RapidJSON)
