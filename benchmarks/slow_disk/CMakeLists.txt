if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_library(slow-disk MODULE slow_disk.cpp)
  set_target_properties(slow-disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                             ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
