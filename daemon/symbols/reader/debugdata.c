// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/reader/debugdata.h"

#include <lzma.h>
#include <unistd.h>

#include "symbols/elf_sections.h"

enum {
	DECODER_MAX_BYTES = 80 << 20 /* xz -9 takes 65 MiB */
};

bool debugdata_unpack(int fd, int out)
{
	scoped(elf_end) Elf *elf = elf_sections_open(fd);
	const Elf_Data *packed = elf_section_data(
		elf ? elf_section_named(elf, ".gnu_debugdata") : NULL, DEBUGDATA_MAX_BYTES);
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret state =
		packed ? lzma_stream_decoder(&stream, DECODER_MAX_BYTES, 0) : LZMA_DATA_ERROR;
	uint8_t buffer[32768];

	if (state != LZMA_OK)
		return false;
	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (state == LZMA_OK) {
		stream.next_out = buffer;
		stream.avail_out = sizeof(buffer);
		state = lzma_code(&stream, LZMA_FINISH);

		const size_t bytes = sizeof(buffer) - stream.avail_out;

		if (stream.total_out > DEBUGDATA_MAX_BYTES ||
		    write(out, buffer, bytes) != (ssize_t)bytes)
			state = LZMA_BUF_ERROR;
	}
	lzma_end(&stream);
	return state == LZMA_STREAM_END;
}
