// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/kernel_btf.h"

bool kernel_has(const struct btf *btf, int kind, const char *name)
{
	return btf && btf__find_by_name_kind(btf, name, kind) > 0;
}

bool kernel_has_member(const struct btf *btf, int kind, const char *type, const char *member)
{
	const int id = btf ? btf__find_by_name_kind(btf, type, kind) : 0;
	const struct btf_type *found = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (int i = 0; found && i < btf_vlen(found); i++) {
		const uint32_t name = btf_is_enum(found) ? btf_enum(found)[i].name_off
							 : btf_members(found)[i].name_off;

		if (streq(btf__name_by_offset(btf, name), member))
			return true;
	}
	return false;
}
