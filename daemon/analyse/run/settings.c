// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/settings.h"

#include "base/text.h"
#include "collect/environment/environment.h"
#include "store/mask.h"
#include "store/runs.h"

static const struct {
	enum settings_kind kind;
	const char *key;
	const char *name;
} settings[] = {
	{ SETTINGS_HARDWARE, "host", "Host" },
	{ SETTINGS_HARDWARE, "cpu.model", "CPU" },
	{ SETTINGS_HARDWARE, "cpu.online", "CPU list" },
	{ SETTINGS_HARDWARE, "memory.total", "Memory" },
	{ SETTINGS_HARDWARE, "numa.nodes", "Node list" },
	{ SETTINGS_SOFTWARE, "kernel.release", "Kernel" },
	{ SETTINGS_SOFTWARE, "kernel.cmdline", "Boot options" },
	{ SETTINGS_SOFTWARE, "cpu.governor", "Governor" },
	{ SETTINGS_SOFTWARE, "thp.enabled", "THP" },
	{ SETTINGS_SOFTWARE, "mglru.enabled", "MGLRU" },
	{ SETTINGS_SOFTWARE, "swap", "Swap" },
	{ SETTINGS_SOFTWARE, "zswap.enabled", "zswap" },
	{ SETTINGS_SOFTWARE, "sysctl.vm.swappiness", "Swappiness" },
	{ SETTINGS_SOFTWARE, ENVIRONMENT_COMMAND, "Command" },
	{ SETTINGS_SOFTWARE, "copies", "Copies, summed" },
	{ SETTINGS_SOFTWARE, ENVIRONMENT_PROCESS_LIMIT "memory.max", "memory.max" },
	{ SETTINGS_SOFTWARE, ENVIRONMENT_PROCESS_LIMIT "memory.high", "memory.high" },
	{ SETTINGS_SOFTWARE, ENVIRONMENT_SETUP, "Setup" },
	{ SETTINGS_SOFTWARE, "drop_caches", "Caches dropped" },
};

void settings_add(GPtrArray *pairs, enum settings_kind kind, const GPtrArray *environment)
{
	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
		const char *value = pairs_get(environment, settings[i].key);

		if (value && settings[i].kind == kind)
			pairs_add(pairs, settings[i].name, value);
	}
}

int settings_read(struct store *store, const struct run *run, GPtrArray **environment)
{
	TRY(store_environment(store, run->id, environment));
	for (unsigned int i = (*environment)->len; store_is_masked(store) && i-- > 0;)
		if (environment_is_private(((struct pair *)(*environment)->pdata[i])->key))
			g_ptr_array_remove_index(*environment, i);
	return 0;
}
