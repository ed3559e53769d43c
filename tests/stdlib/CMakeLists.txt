cnum_pytest(stdlib_test --reference=$<TARGET_FILE:cnum_reference>)
