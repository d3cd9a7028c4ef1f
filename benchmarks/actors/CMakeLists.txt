add_executable(actors-bench main.cpp on_actors.cpp)
target_link_libraries(actors-bench PRIVATE numberhub::actors fmt::fmt)

# The peer is Debian's libcaf-dev, 0.17. Later versions of CAF have another interface.
find_library(CAF_LIBRARY caf_core)
find_path(CAF_INCLUDE_DIR caf/atom.hpp)
if(CAF_LIBRARY AND CAF_INCLUDE_DIR)
  target_sources(actors-bench PRIVATE on_caf.cpp)
  target_compile_definitions(actors-bench PRIVATE WITH_CAF)
  target_include_directories(actors-bench SYSTEM PRIVATE ${CAF_INCLUDE_DIR})
  target_link_libraries(actors-bench PRIVATE ${CAF_LIBRARY})
endif()
