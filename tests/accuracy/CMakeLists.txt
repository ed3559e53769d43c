cnum_pytest(accuracy_test)
