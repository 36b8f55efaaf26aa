// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/decoder.h"

#include <unistd.h>
#include <zlib.h>

#include "import/lookalike.h"

enum {
	CHUNK_BYTES = 64 * 1024,
	GZIP_WINDOW = 16 + MAX_WBITS,
	GZIP_MAX_RATIO = 400,
	GZIP_FREE_BYTES = 16 << 20, /* up to here any ratio will do */
};

enum encoding {
	ENCODING_UNKNOWN,
	ENCODING_BYTES,
	ENCODING_UTF16_LITTLE,
	ENCODING_UTF16_BIG
};

struct decoder {
	int fd;
	bool begun;
	bool gzipped;
	bool in_member; /* `cat a.gz b.gz` makes a file of several */
	z_stream zlib;	/* next_in and avail_in also serve a plain file */
	uint64_t packed_bytes;
	uint64_t unpacked_bytes;
	enum encoding encoding;
	gunichar high_surrogate;
	GString *decoded;
	unsigned char packed[CHUNK_BYTES];
	unsigned char unpacked[CHUNK_BYTES];
};

struct decoder *decoder_new(int fd)
{
	struct decoder *decoder = NEW(struct decoder, 1);

	decoder->fd = fd;
	decoder->decoded = g_string_new(NULL);
	return decoder;
}

void decoder_free(struct decoder *decoder)
{
	if (decoder->gzipped)
		inflateEnd(&decoder->zlib);
	close(decoder->fd);
	g_string_free(decoder->decoded, true);
	g_free(decoder);
}

/* Only the last chunk is short, so that none ends within a magic number or a UTF-16 unit. */
static int fill(struct decoder *decoder)
{
	size_t filled = 0;

	while (filled < CHUNK_BYTES) {
		const ssize_t got =
			read(decoder->fd, decoder->packed + filled, CHUNK_BYTES - filled);

		if (got < 0 && errno != EINTR)
			return fail_errno("cannot read it");
		if (got == 0)
			break;
		filled += MAX(got, 0);
	}
	decoder->zlib.next_in = decoder->packed;
	decoder->zlib.avail_in = filled;
	return 0;
}

static int unpack(struct decoder *decoder, size_t *size)
{
	z_stream *zlib = &decoder->zlib;

	zlib->next_out = decoder->unpacked;
	zlib->avail_out = CHUNK_BYTES;
	while (zlib->avail_out) {
		if (!zlib->avail_in)
			TRY(fill(decoder));
		if (!zlib->avail_in && !decoder->in_member)
			break;

		const unsigned int available = zlib->avail_in;
		const int status = inflate(zlib, Z_NO_FLUSH);

		if (status != Z_OK && status != Z_STREAM_END)
			return fail(-EINVAL, "the gzip data is damaged (%s); copy the file again",
				    zlib->msg ?: "cut short");
		decoder->packed_bytes += available - zlib->avail_in;
		decoder->in_member = status == Z_OK;
		if (!decoder->in_member)
			inflateReset(zlib);
	}
	*size = CHUNK_BYTES - zlib->avail_out;
	decoder->unpacked_bytes += *size;
	if (decoder->unpacked_bytes > MAX(GZIP_FREE_BYTES, decoder->packed_bytes * GZIP_MAX_RATIO))
		return fail(-EFBIG,
			    "it unpacks to more than %d times its size; if that is right, pipe it "
			    "in through 'zcat'",
			    GZIP_MAX_RATIO);
	return 0;
}

static bool starts_with(const unsigned char *bytes, size_t size, const char *magic)
{
	return size >= strlen(magic) && !memcmp(bytes, magic, strlen(magic));
}

static int next_unpacked(struct decoder *decoder, const unsigned char **bytes, size_t *size)
{
	if (!decoder->gzipped)
		TRY(fill(decoder));
	if (!decoder->begun && starts_with(decoder->packed, decoder->zlib.avail_in, "\x1f\x8b")) {
		if (inflateInit2(&decoder->zlib, GZIP_WINDOW) != Z_OK)
			return fail(-ENOMEM, "there is no memory to unpack it");
		decoder->gzipped = true;
	}
	decoder->begun = true;
	*bytes = decoder->gzipped ? decoder->unpacked : decoder->packed;
	*size = decoder->zlib.avail_in;
	return decoder->gzipped ? unpack(decoder, size) : 0;
}

static int detect_encoding(struct decoder *decoder, const unsigned char *bytes, size_t size)
{
	const bool paired = size >= 4;

	TRY(lookalike_check_bytes(bytes, size));
	if (starts_with(bytes, size, "\xff\xfe") ||
	    (paired && bytes[0] && !bytes[1] && bytes[2] && !bytes[3]))
		decoder->encoding = ENCODING_UTF16_LITTLE;
	else if (starts_with(bytes, size, "\xfe\xff") ||
		 (paired && !bytes[0] && bytes[1] && !bytes[2] && bytes[3]))
		decoder->encoding = ENCODING_UTF16_BIG;
	else
		decoder->encoding = ENCODING_BYTES;
	return 0;
}

static void decode_utf16(struct decoder *decoder, const unsigned char *bytes, size_t size)
{
	const bool big = decoder->encoding == ENCODING_UTF16_BIG;

	g_string_truncate(decoder->decoded, 0);
	for (size_t i = 0; i + 1 < size; i += 2) {
		const gunichar high = decoder->high_surrogate;
		gunichar code = bytes[i + !big] << 8 | bytes[i + big];

		decoder->high_surrogate = (code & 0xfc00) == 0xd800 ? code : 0;
		if ((code & 0xfc00) == 0xdc00)
			code = high ? 0x10000 + ((high & 0x3ff) << 10) + (code & 0x3ff) : 0xfffd;
		if (!decoder->high_surrogate)
			g_string_append_unichar(decoder->decoded, code);
	}
}

int decoder_next(struct decoder *decoder, const char **bytes, size_t *size)
{
	const unsigned char *raw;

	TRY(next_unpacked(decoder, &raw, size));
	if (!*size)
		return 0;
	if (decoder->encoding == ENCODING_UNKNOWN)
		TRY(detect_encoding(decoder, raw, *size));
	*bytes = (const char *)raw;
	if (decoder->encoding != ENCODING_BYTES) {
		decode_utf16(decoder, raw, *size);
		*bytes = decoder->decoded->str;
		*size = decoder->decoded->len;
	}
	return 1;
}
