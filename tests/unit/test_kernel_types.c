// SPDX-License-Identifier: GPL-2.0-or-later
/* The index of the kernel's types, against libbpf's own search. */
#include "support.h"

#include "collect/probes/kernel_types.h"

/* Three kinds of thing named "twin", two of them twice, as static names are in the kernel. */
static struct btf *with_namesakes(void)
{
	struct btf *btf = btf__new_empty();
	const int flag = btf__add_int(btf, "_Bool", 1, BTF_INT_BOOL);
	const int number = btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	const int test = btf__add_func_proto(btf, flag);

	btf__add_func_param(btf, "one", number);
	btf__add_struct(btf, "twin", 4);
	btf__add_field(btf, "first", number, 0, 0);
	btf__add_func(btf, "twin", BTF_FUNC_STATIC, test);
	btf__add_typedef(btf, "twin", number);
	btf__add_func(btf, "twin", BTF_FUNC_STATIC, btf__add_func_proto(btf, number));
	btf__add_struct(btf, "twin", 4);
	btf__add_field(btf, "second", number, 0, 0);
	return btf;
}

static void a_name_gives_the_id_that_libbpf_finds(void **state G_GNUC_UNUSED)
{
	static const int kinds[] = { BTF_KIND_FUNC, BTF_KIND_TYPEDEF, BTF_KIND_STRUCT };
	struct btf *btf = with_namesakes();
	struct kernel_types *types = kernel_types_new(btf);

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		assert_int_equal(kernel_find(types, kinds[i], "twin"),
				 btf__find_by_name_kind(btf, "twin", kinds[i]));
	assert_false(kernel_has(types, BTF_KIND_UNION, "twin"));
	assert_false(kernel_has(types, BTF_KIND_FUNC, "twi"));
	assert_int_equal(kernel_argument_count(types, "twin"), 1);
	assert_true(kernel_returns_bool(types, "twin"));
	kernel_types_free(types);
}

static void a_member_may_be_in_any_struct_of_that_name(void **state G_GNUC_UNUSED)
{
	struct kernel_types *types = kernel_types_new(with_namesakes());

	assert_true(kernel_has_member(types, BTF_KIND_STRUCT, "twin", "first"));
	assert_true(kernel_has_member(types, BTF_KIND_STRUCT, "twin", "second"));
	assert_false(kernel_has_member(types, BTF_KIND_STRUCT, "twin", "one"));
	assert_false(kernel_has_member(types, BTF_KIND_UNION, "twin", "first"));
	kernel_types_free(types);
}

static void a_kernel_without_types_has_nothing(void **state G_GNUC_UNUSED)
{
	assert_null(kernel_types_new(NULL));
	assert_false(kernel_has(NULL, BTF_KIND_FUNC, "twin"));
	assert_false(kernel_has_member(NULL, BTF_KIND_STRUCT, "twin", "first"));
	assert_int_equal(kernel_argument_count(NULL, "twin"), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_gives_the_id_that_libbpf_finds),
		cmocka_unit_test(a_member_may_be_in_any_struct_of_that_name),
		cmocka_unit_test(a_kernel_without_types_has_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
