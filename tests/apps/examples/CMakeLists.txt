yoke_test(examples_test examples_test.cpp LINK yoke_test_support)
add_dependencies(examples_test example-first example-jit example-lambda)
add_dependencies(examples_test example-jit example-lambda example-lines)
