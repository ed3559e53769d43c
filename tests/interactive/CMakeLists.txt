if(CNUM_PYTHON)
  cnum_pytest(interactive_test)
endif()
