# systemd finds these, and the program, under /usr and /usr/local alike.
set(units lib/systemd/system)

file(READ sandbox.conf sandbox)
string(STRIP "${sandbox}" sandbox)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sandbox.conf)
foreach(unit noshow.service noshow-alarm.service)
  configure_file(${unit}.in ${unit} @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${unit} DESTINATION ${units})
endforeach()
install(FILES noshow.timer DESTINATION ${units})

# A proxy or a credential that the ticks are given must reach the alarm too, or it would be lost.
set(drop_ins ${CMAKE_CURRENT_BINARY_DIR}/noshow-alarm.service.d)
file(CREATE_LINK /etc/systemd/system/noshow.service.d ${drop_ins} SYMBOLIC)
install(FILES ${drop_ins} DESTINATION ${units})

install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME noshow.conf)
install(FILES tmpfiles.conf DESTINATION lib/tmpfiles.d RENAME noshow.conf)
