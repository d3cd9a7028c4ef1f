add_executable(in_process in_process.cpp)
target_link_libraries(in_process PRIVATE numberhub::numberpool)
add_test(NAME example_in_process COMMAND in_process)
