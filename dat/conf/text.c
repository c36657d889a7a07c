#include "dat/conf/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

struct encoding {
	const char *name;
	size_t unit_size;
	bool is_big_endian;
};

/* The wider ones first, as their text also begins like UTF-16. */
static const struct encoding wide_encodings[] = {
	{ "UTF-32LE", 4, false },
	{ "UTF-32BE", 4, true },
	{ "UTF-16LE", 2, false },
	{ "UTF-16BE", 2, true },
};

/* A file begins with a byte-order mark or, in practice, with ASCII. */
static bool begins_in(const struct encoding *encoding, const char *bytes, size_t size)
{
	if (size < encoding->unit_size)
		return false;
	uint32_t first = 0;
	for (size_t i = 0; i < encoding->unit_size; i++)
		first = first << 8 | (uint8_t)bytes[encoding->is_big_endian ? i : encoding->unit_size - 1 - i];
	return first == 0xfeff || (first > 0 && first < 0x80);
}

static int convert(const struct encoding *encoding, const char *bytes, size_t *size, char **utf8)
{
	iconv_t converter = iconv_open("UTF-8", encoding->name);
	if (converter == (iconv_t)-1)
		return errno;
	size_t room = *size * 2; /* Two bytes become three at most. */
	char *text = malloc(room);
	if (!text) {
		iconv_close(converter);
		return ENOMEM;
	}

	char *in = (char *)bytes;
	char *out = text;
	size_t left = *size;
	/* A damaged unit becomes a null byte, which spoils its own line and no other. */
	while (iconv(converter, &in, &left, &out, &room) == (size_t)-1 && errno == EILSEQ) {
		in += encoding->unit_size;
		left -= encoding->unit_size;
		*out++ = '\0';
		room--;
	}
	iconv_close(converter);
	*utf8 = text;
	*size = (size_t)(out - text);
	return 0;
}

int conf_narrow_text(const char *bytes, size_t *size, char **utf8)
{
	for (size_t i = 0; i < sizeof(wide_encodings) / sizeof(*wide_encodings); i++)
		if (begins_in(&wide_encodings[i], bytes, *size))
			return convert(&wide_encodings[i], bytes, size, utf8);
	return 0;
}
