#include "dat/conf/text.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	MAX_CHARACTER_SIZE = 4
};

/* Returns the size of the first character, or 0 if it is not valid. */
static size_t decode_first(iconv_t converter, const char *bytes, size_t size, wchar_t *character)
{
	char *in = (char *)bytes;
	char *out = (char *)character;
	size_t left = MIN(size, MAX_CHARACTER_SIZE);
	size_t room = sizeof(*character);
	iconv(converter, &in, &left, &out, &room);
	return room == 0 && *character <= 0x10ffff ? (size_t)(in - bytes) : 0;
}

size_t text_decode(struct text_decoder *decoder, const char *bytes, size_t size, wchar_t *character)
{
	const unsigned char first = size > 0 ? (unsigned char)*bytes : 0;
	if (first >= 0x80 && !decoder->converter)
		decoder->converter = iconv_open("WCHAR_T", "UTF-8");
	if (first >= 0x80 && decoder->converter != (iconv_t)-1) {
		const size_t used = decode_first(decoder->converter, bytes, size, character);
		if (used > 0)
			return used;
	}
	*character = first;
	return size > 0;
}

void text_decoder_close(struct text_decoder *decoder)
{
	if (decoder->converter && decoder->converter != (iconv_t)-1)
		iconv_close(decoder->converter);
}

/* A file begins with a byte-order mark or, in practice, with ASCII. */
static bool can_begin_file(iconv_t to_utf8, const char *bytes, size_t unit_size)
{
	char first[MAX_CHARACTER_SIZE + 1] = "";
	char *out = first;
	size_t room = MAX_CHARACTER_SIZE;
	iconv(to_utf8, (char **)&bytes, &unit_size, &out, &room);
	return strlen(first) == 1 || strcmp(first, "\ufeff") == 0;
}

static int convert(iconv_t to_utf8, size_t unit_size, const char *bytes, size_t *size, char **utf8)
{
	size_t room = *size * 2; /* Two bytes become three at most. */
	char *out = *utf8 = malloc(room);
	if (!out)
		return ENOMEM;
	size_t left = *size;
	/* A damaged unit becomes a null byte, which spoils its own line and no other. */
	while (iconv(to_utf8, (char **)&bytes, &left, &out, &room) == (size_t)-1 && errno == EILSEQ) {
		bytes += unit_size;
		left -= unit_size;
		*out++ = '\0';
		room--;
	}
	*size = (size_t)(out - *utf8);
	return 0;
}

int text_narrow(const char *bytes, size_t *size, char **utf8)
{
	/* UTF-32 comes first, as its text also begins like UTF-16. */
	static const struct {
		const char *name;
		size_t unit_size;
	} encodings[] = { { "UTF-32LE", 4 }, { "UTF-32BE", 4 }, { "UTF-16LE", 2 }, { "UTF-16BE", 2 } };

	/*
	 * Every wide file has one of these among its first two bytes. Other files are spared loading iconv's modules.
	 */
	if (*size < 2 || (!memchr(bytes, 0, 2) && !memchr(bytes, 0xfe, 2)))
		return 0;
	int error = 0;
	for (size_t i = 0; i < sizeof(encodings) / sizeof(*encodings) && !error && !*utf8; i++) {
		iconv_t to_utf8 = iconv_open("UTF-8", encodings[i].name);
		if (to_utf8 == (iconv_t)-1)
			return errno;
		if (can_begin_file(to_utf8, bytes, MIN(*size, encodings[i].unit_size)))
			error = convert(to_utf8, encodings[i].unit_size, bytes, size, utf8);
		iconv_close(to_utf8);
	}
	return error;
}
