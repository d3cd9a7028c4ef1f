add_executable(in_process in_process.cpp)
target_link_libraries(in_process PRIVATE numberhub::numberpool)
add_test(NAME example_in_process COMMAND in_process)

# tests/clients runs this one, and the scripts, against a server.
add_executable(zone_server zone_server.cpp)
target_link_libraries(zone_server PRIVATE numberhub::client)

add_executable(actors_example actors.cpp)
target_link_libraries(actors_example PRIVATE numberhub::actors Boost::headers)
add_test(NAME example_actors COMMAND actors_example)
set_tests_properties(example_actors PROPERTIES PASS_REGULAR_EXPRESSION "^total 5\n$")
