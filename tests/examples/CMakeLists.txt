cnum_pytest(examples_test)
