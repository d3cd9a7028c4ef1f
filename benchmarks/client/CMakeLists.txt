add_executable(client-bench main.cpp)
target_include_directories(client-bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(client-bench PRIVATE numberhub::client CLI11::CLI11 fmt::fmt)
