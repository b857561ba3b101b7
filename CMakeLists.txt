cmake_minimum_required(VERSION 3.16)
project(road_context_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages}
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

# rosidl exports NumPy's header folder, which CMake refuses from a virtual environment inside the
# source folder. No other package needs it from us.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  set_property(TARGET ${PROJECT_NAME}__rosidl_generator_py PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
endif()

# rosidl has made a Python package of this name, so ament_python_install_package would clash.
set(python_package ${PYTHON_INSTALL_DIR}/${PROJECT_NAME})
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${python_package}
  PATTERN "__pycache__" EXCLUDE
  PATTERN "definitions" EXCLUDE)
install(DIRECTORY msg/ DESTINATION ${python_package}/definitions)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)

install(PROGRAMS executables/road-context DESTINATION bin)
foreach(name road_type narrowing vehicles lane collision attention driver passage
    front_camera visualizer player)
  install(PROGRAMS executables/node DESTINATION lib/${PROJECT_NAME} RENAME ${name})
endforeach()

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test TIMEOUT 900 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
