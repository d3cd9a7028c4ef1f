add_executable(client_player player/main.cpp)
target_link_libraries(client_player PRIVATE numberhub::client)

# Debian's Python comes first, as it is the one that has python3-websockets.
find_program(EXAMPLE_PYTHON python3 HINTS /usr/bin)
find_program(EXAMPLE_NODE node)
find_program(OPENSSL_PROGRAM openssl)

add_dependencies(clients_tests numberhub client_player zone_server)
target_compile_definitions(clients_tests PRIVATE
  NUMBERHUB_PROGRAM="$<TARGET_FILE:numberhub>"
  PLAYER_PROGRAM="$<TARGET_FILE:client_player>"
  ZONE_SERVER_PROGRAM="$<TARGET_FILE:zone_server>"
  PYTHON_PROGRAM="${EXAMPLE_PYTHON}"
  OPENSSL_PROGRAM="${OPENSSL_PROGRAM}"
  NODE_PROGRAM="${EXAMPLE_NODE}"
  EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
target_include_directories(clients_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(clients_tests PRIVATE Boost::headers PkgConfig::xxHash)
