add_executable(zone-bench main.cpp)
target_link_libraries(zone-bench PRIVATE numberhub::zone)
