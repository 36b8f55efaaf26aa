// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/input.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "import/decoder.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct input {
	char *name;
	struct decoder *decoder;
	const char *rest; /* of the decoder's latest bytes */
	size_t rest_bytes;
	bool ended;
	bool after_cr;
	uint64_t lines_read;
	uint64_t first_legacy_line; /* that wasn't UTF-8; 0 if none */
	GString *line;

	GPtrArray *head; /* see input_head() */
	uint64_t head_numbers[INPUT_HEAD_LINES];
	unsigned int head_used;

	uint64_t line_number; /* of the latest line that was given out */
	GChecksum *checksum;
};

/* Moves bytes up to the next line end into input->line. Returns whether it came to one. */
static bool take_bytes(struct input *input)
{
	const char *start = input->rest, *end = start + input->rest_bytes, *at;

	if (input->after_cr && start < end && *start == '\n')
		start++;
	at = start + lex_line_length(start, end - start);
	g_string_append_len(input->line, start, at - start);
	input->after_cr = at < end && *at == '\r';
	input->rest = at + (at < end);
	input->rest_bytes = end - input->rest;
	return at < end;
}

static int read_raw_line(struct input *input)
{
	bool whole = false;

	g_string_truncate(input->line, 0);
	input->lines_read++;
	while (!whole && !input->ended) {
		if (!input->rest_bytes) {
			const int got =
				decoder_next(input->decoder, &input->rest, &input->rest_bytes);

			if (got < 0)
				return fail_within(got, "%s", input->name);
			input->ended = !got;
			continue;
		}
		whole = take_bytes(input);
		if (input->line->len > INPUT_LINE_MAX_BYTES)
			return input_error_at(
				input, input->lines_read,
				fail(-EFBIG, "the line is longer than %d bytes; is this text?",
				     INPUT_LINE_MAX_BYTES));
	}
	return whole || input->line->len;
}

/* NULL if the text has a byte that Windows-1252 leaves unused. */
static char *from_windows_1252(const char *bytes)
{
	/* It differs from Latin-1, and so from Unicode, only from 0x80 to 0x9f. */
	static const gunichar2 from_0x80[] = u"€\0‚ƒ„…†‡ˆ‰Š‹Œ\0Ž\0\0‘’“”•–—˜™š›œ\0žŸ";
	g_autoptr(GString) text = g_string_new(NULL);

	for (const unsigned char *at = (const unsigned char *)bytes; *at; at++) {
		const gunichar code = *at >= 0x80 && *at <= 0x9f ? from_0x80[*at - 0x80] : *at;

		if (!code)
			return NULL;
		g_string_append_unichar(text, code);
	}
	return g_string_free(g_steal_pointer(&text), false);
}

/* For a line that is not UTF-8. */
static void convert_legacy(struct input *input)
{
	GString *line = input->line;
	g_autofree char *text = from_windows_1252(line->str) ?: g_utf8_make_valid(line->str, -1);

	g_string_assign(line, text);
	g_string_truncate(line, lex_clean_line(line->str, line->len));
	input->first_legacy_line = input->first_legacy_line ?: input->lines_read;
}

static int read_line(struct input *input)
{
	GString *line = input->line;
	int got;

	while ((got = read_raw_line(input)) > 0) {
		/* Not only on the first line: files that `cat` has joined each have one. */
		if (!strncmp(line->str, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
			g_string_erase(line, 0, strlen(BYTE_ORDER_MARK));
		g_string_truncate(line, lex_clean_line(line->str, line->len));
		if (!g_utf8_validate(line->str, -1, NULL))
			convert_legacy(input);
		if (line->str[strspn(line->str, " \t")])
			break;
	}
	return got;
}

static int read_head(struct input *input)
{
	size_t bytes = 0;
	int got = 0;

	while (input->head->len < INPUT_HEAD_LINES && bytes < INPUT_LINE_MAX_BYTES &&
	       (got = read_line(input)) > 0) {
		input->head_numbers[input->head->len] = input->lines_read;
		g_ptr_array_add(input->head, g_strdup(input->line->str));
		bytes += input->line->len;
	}
	TRY(got);
	if (!input->head->len)
		return fail(-ENODATA, "%s is empty", input->name);
	g_ptr_array_add(input->head, NULL);
	return 0;
}

int input_open(const char *path, struct input **opened)
{
	const bool piped = streq(path, "-");
	const int fd =
		piped ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fail_errno("cannot open %s", path);

	scoped(input_free) struct input *input = NEW(struct input, 1);

	input->name = g_strdup(piped ? "standard input" : path);
	input->decoder = decoder_new(fd);
	input->line = g_string_new(NULL);
	input->head = strings_new();
	input->checksum = g_checksum_new(G_CHECKSUM_SHA1);
	TRY(read_head(input));
	*opened = g_steal_pointer(&input);
	return 0;
}

void input_free(struct input *input)
{
	if (!input)
		return;
	decoder_free(input->decoder);
	g_string_free(input->line, true);
	g_ptr_array_unref(input->head);
	g_checksum_free(input->checksum);
	g_free(input->name);
	g_free(input);
}

const char *input_name(const struct input *input)
{
	return input->name;
}

const char *input_base_name(const struct input *input)
{
	const char *slash = strrchr(input->name, '/');

	return slash ? slash + 1 : input->name;
}

const char *const *input_head(const struct input *input)
{
	return (const char *const *)input->head->pdata;
}

int input_next(struct input *input, char **line)
{
	const char *held = input->head->pdata[input->head_used];

	if (held) {
		g_string_assign(input->line, held);
		input->line_number = input->head_numbers[input->head_used++];
	} else {
		const int got = read_line(input);

		if (got <= 0)
			return got;
		input->line_number = input->lines_read;
	}
	if (input->line_number == input->first_legacy_line)
		log_warn("%s:%" PRIu64 ": this is not UTF-8, so it is read as Windows-1252",
			 input->name, input->line_number);
	g_checksum_update(input->checksum, (const guchar *)input->line->str,
			  (gssize)input->line->len + 1);
	*line = input->line->str;
	return 1;
}

int input_each(struct input *input, int (*take)(char *line, void *context), void *context)
{
	char *line;
	int got;

	while ((got = input_next(input, &line)) > 0)
		TRY(input_error(input, take(line, context)));
	return got;
}

uint64_t input_line_number(const struct input *input)
{
	return input->line_number;
}

int input_error_at(const struct input *input, uint64_t line_number, int code)
{
	if (code >= 0)
		return code;
	/* A bad name in a file is no fault of the command line. */
	return fail_within(code == -EUSAGE ? -EINVAL : code, "%s:%" PRIu64, input->name,
			   line_number);
}

int input_error(const struct input *input, int code)
{
	return input_error_at(input, input->line_number, code);
}

struct digest input_digest(const struct input *input)
{
	g_autoptr(GChecksum) copy = g_checksum_copy(input->checksum);
	struct digest digest;

	g_strlcpy(digest.hex, g_checksum_get_string(copy), sizeof(digest.hex));
	return digest;
}

struct digest input_digest_of(const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);
	g_autofree char *hex = g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, -1);
	struct digest digest;

	g_strlcpy(digest.hex, hex, sizeof(digest.hex));
	return digest;
}
