add_executable(numberpool-bench main.cpp)
target_link_libraries(numberpool-bench PRIVATE numberhub::numberpool)
