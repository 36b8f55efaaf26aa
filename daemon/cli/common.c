// SPDX-License-Identifier: GPL-2.0-or-later
/* The flags that commands share, and where the database and the socket are. */
#include <unistd.h>

#include "analyse/redaction.h"
#include "analyse/selector.h"
#include "cli/control.h"
#include "runner/socket_folder.h"

#define LOCAL_DB "reclaimscope.db"
/* A stalled service must not hold up the commands that only read. */
#define ASK_SERVICE_NS (2 * NS_PER_S)

struct common_options common;

const struct flag db_flag[] = {
	FLAG("db", "FILE", flag_text, &common.db,
	     "the database (default: $RECLAIMSCOPE_DB, the running service's, " SYSTEM_DB
	     " if it exists, or ./" LOCAL_DB ")"),
	{},
};

const struct flag socket_flag[] = {
	FLAG("socket", "PATH", flag_text, &common.socket,
	     "the control socket (default: $RECLAIMSCOPE_SOCKET or " SYSTEM_SOCKET ")"),
	{},
};

const struct flag format_flag[] = {
	FLAG("format", "FORMAT", flag_choice, &common.format, "how to print",
	     .choices = table_format_names),
	{},
};

/* The choices start after SPLIT_NONE. */
static int flag_split(const struct flag *flag, const char *text)
{
	TRY(flag_choice(flag, text));
	common.split += SPLIT_CGROUP;
	return 0;
}

const struct flag split_flag[] = {
	FLAG("split", "BY", flag_split, &common.split,
	     "break figures, which --metric may choose, down by",
	     .choices = split_kind_names + SPLIT_CGROUP),
	{},
};

const char *cli_scope_unless_system(const char *scope)
{
	return g_strcmp0(scope, SCOPE_SYSTEM) ? scope : NULL;
}

int cli_check_split(const char *scope)
{
	if (!cli_scope_unless_system(scope) || !common.split)
		return 0;
	if (common.split != SPLIT_CGROUP)
		return fail(-EUSAGE, "--split %s is of the whole system; leave out --scope",
			    split_kind_names[common.split]);
	if (scope_type_of(scope) == SCOPE_TYPE_WORKLOAD)
		return fail(-EUSAGE,
			    "the workload has no cgroups; --split comm gives its processes");
	return 0;
}

const struct flag redact_flag[] = {
	FLAG("redact", NULL, flag_switch, &common.redact,
	     "leave out host names, command lines and watched files' contents"),
	{},
};

static const char *nonempty_variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

const char *cli_socket_path(void)
{
	static const char *path;

	if (!path)
		path = common.socket ?: nonempty_variable("RECLAIMSCOPE_SOCKET") ?: socket_folder_find_enclosing() ?: SYSTEM_SOCKET;
	return path;
}

const char *cli_named_db(void)
{
	return common.db ?: nonempty_variable("RECLAIMSCOPE_DB");
}

static char *ask_service_for_db(void)
{
	scoped(client_free) struct client *client = NULL;
	g_autoptr(GPtrArray) status = NULL;

	if (client_open(cli_socket_path(), &client) < 0)
		return NULL;
	client_set_timeout(client, ASK_SERVICE_NS);
	if (client_call(client, "status", &status) == 0)
		return g_strdup(pairs_get(status, "db"));
	log_warn("cannot ask %s for its database: %s", cli_socket_path(), error_text());
	return NULL;
}

const char *cli_own_db_path(void)
{
	return cli_named_db() ?: access(SYSTEM_DB, F_OK) == 0 ? SYSTEM_DB : LOCAL_DB;
}

const char *cli_db_path(void)
{
	static const char *path;

	if (!path)
		path = cli_named_db() ?: ask_service_for_db() ?: cli_own_db_path();
	return path;
}

int cli_open_store(enum store_mode mode, struct store **store)
{
	return store_open(cli_db_path(), mode, store);
}

static void redact_flag_value(const struct flag *flag)
{
	GPtrArray *const *list = flag->target;
	const char **text = flag->target;

	if (flag->parse != flag_list)
		*text = redaction_of(*text);
	for (unsigned int i = 0; flag->parse == flag_list && *list && i < (*list)->len; i++)
		(*list)->pdata[i] = (void *)redaction_of((*list)->pdata[i]);
}

int cli_read_store(char **selectors, struct store **store)
{
	g_autoptr(GPtrArray) all = cli_flags(common.command->flags);

	TRY(cli_open_store(STORE_READ, store));
	if (!common.redact)
		return 0;
	TRY(redaction_apply(*store));
	for (char **selector = selectors; *selector; selector++)
		*selector = (char *)redaction_of(*selector);
	for_each(const struct flag *, flag, all)
		if (flag->quotes_data)
			redact_flag_value(flag);
	return 0;
}

int cli_pick_or_latest(struct store *store, const char *selector, GPtrArray **picks)
{
	return selector ? selector_resolve(store, selector, picks)
			: selector_resolve_default(store, picks);
}
