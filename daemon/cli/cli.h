/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Commands and their flags. Help, man pages and completion all come from these declarations. */
#pragma once

#include "analyse/run/split.h"
#include "report/document/document.h"

struct flag {
	const char *name;  /* without the dashes */
	const char *value; /* its name in the help, such as "FILE"; NULL for a switch */
	const char *help;
	/* Stores `text` in flag->target, or fails with a message. */
	int (*parse)(const struct flag *flag, const char *text);
	void *target;
	const char *const *choices; /* for flag_choice(), up to NULL */
	char letter;		    /* a short form, or 0 */
	bool quotes_data; /* it names things in the database, so --redact changes it too */
	const struct flag *include; /* instead of all the above: another list of flags */
};

/* The usual parsers, and the type of their target. */
int flag_switch(const struct flag *flag, const char *text);   /* bool */
int flag_text(const struct flag *flag, const char *text);     /* const char * */
int flag_list(const struct flag *flag, const char *text);     /* GPtrArray *, NULL until used */
int flag_tag(const struct flag *flag, const char *text);      /* GPtrArray * of pairs, likewise */
int flag_uint(const struct flag *flag, const char *text);     /* unsigned int */
int flag_duration(const struct flag *flag, const char *text); /* uint64_t, in ns */
int flag_choice(const struct flag *flag, const char *text);   /* an enum: the choice's index */

/* A row of a flag list; further fields may follow by name. A list ends with {}. */
#define FLAG(name_, value_, parse_, target_, help_, ...)                                           \
	{                                                                                          \
		.name = (name_), .value = (value_), .parse = (parse_), .target = (target_),        \
		.help = (help_), __VA_ARGS__                                                       \
	}

#define ANY_NUMBER (-1)

struct command {
	const char *name;
	const char *arguments;	 /* such as "[SEL]" */
	const char *summary;	 /* one line in lower case */
	const char *description; /* paragraphs, apart by a blank line; the help wraps them */
	const char *examples;	 /* command lines, apart by a newline */
	const struct flag *flags;
	int min_arguments;
	int max_arguments;  /* or ANY_NUMBER */
	bool takes_command; /* flags end at the first argument */
	/* `arguments` ends with NULL. Returns an exit status, or a failure for main() to print. */
	int (*run)(char **arguments);
};

/* Every command, up to NULL. */
extern const struct command *const commands[];

/* Flags that many commands have: `{ .include = db_flag }`. */
extern const struct flag db_flag[];
extern const struct flag socket_flag[];
extern const struct flag format_flag[];
extern const struct flag redact_flag[];
extern const struct flag split_flag[];

struct common_options {
	const struct command *command; /* that is running */
	const char *db;		       /* NULL unless given */
	const char *socket;
	enum table_format format;
	bool redact;
	enum split_kind split;
};

extern struct common_options common;

/* The value of --scope, or NULL if it was not given or names the whole system. */
const char *cli_scope_unless_system(const char *scope);
/* Whether --split goes with that --scope, which may be NULL. */
int cli_check_split(const char *scope);

/* --socket, else $RECLAIMSCOPE_SOCKET, else the service's. */
const char *cli_socket_path(void);
/* --db, else $RECLAIMSCOPE_DB, else NULL. */
const char *cli_named_db(void);
/* The named database, else the running service's, else the system's if it exists, else ours. */
const char *cli_db_path(void);
int cli_open_store(enum store_mode mode, struct store **store);
/*
 * Opens it for reading. With --redact the store gives no private text, and host names give way to
 * the same stand-ins in the selectors, which end with NULL, and in the flags that quote data.
 */
int cli_read_store(char **selectors, struct store **store);
/* A new array of what a selector picks; without one, the latest run. */
int cli_pick_or_latest(struct store *store, const char *selector, GPtrArray **picks);

/* Parses the words after a command's name, and runs it. */
int cli_run(const struct command *command, char **words);
/*
 * Applies the flags among those words, and adds the rest and a NULL to `arguments`. Returns 1
 * instead if they ask for help.
 */
int cli_parse(const struct command *command, char **words, GPtrArray *arguments);

/* A list of flags as a new flat array of `const struct flag *`. */
GPtrArray *cli_flags(const struct flag *list);
/* "-o, --output", and its help with its choices, unless the name of its value lists them. */
const char *flag_names(const struct flag *flag);
const char *flag_help(const struct flag *flag);
/* Its choices with `separator` between them; NULL if it has none. */
const char *flag_choices(const struct flag *flag, const char *separator);
void cli_print_help(FILE *out, const struct command *command);

/* A paragraph for the description of a command that takes selectors. */
#define SELECTOR_HELP                                                                              \
	"A selector is a run's id, several as in 1,5,9 or 1-4, a name (every run of that name), "  \
	"`last`, or tags such as "                                                                 \
	"kernel=6.12,swap=on. After it, @PHASE pools the phases of that name, @PHASE#2 picks the " \
	"second, and @PHASE+30m..40m or @+30m..40m cuts by time."
