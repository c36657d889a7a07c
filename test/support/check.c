#include "test/support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

void fail_at(struct place place, const char *format, ...)
{
	va_list arguments;

	fflush(stdout);
	fprintf(stderr, "%s:%d: ", place.file, place.line);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	_fail(place.file, place.line);
	abort();
}

struct status_name {
	char text[160];
};

static struct status_name name_status(DAT_RETURN status)
{
	struct status_name name;
	const char *type = "?";
	const char *subtype = "?";
	const bool bare = status != DAT_SUCCESS && !(status & DAT_CLASS_ERROR);

	dat_strerror(status, &type, &subtype);
	snprintf(name.text, sizeof(name.text), "%s%s%s%s (%#x)", bare ? "bare " : "", type, *subtype ? "/" : "",
		 subtype, status);
	return name;
}

void check_status(struct place place, const char *call, DAT_RETURN actual, DAT_RETURN expected, DAT_RETURN mask)
{
	if ((actual & mask) != expected)
		fail_at(place, "%s\n\treturned %s\n\texpected %s", call, name_status(actual).text,
			name_status(expected).text);
}

bool bytes_are(const void *bytes, size_t size, uint8_t value)
{
	const uint8_t *byte = bytes;

	return size == 0 || (byte[0] == value && memcmp(byte, byte + 1, size - 1) == 0);
}

/* It is prime, so data shifted by a power of two does not match. */
enum {
	PERIOD = 251
};

static uint8_t pattern_byte(size_t position, uint64_t seed)
{
	return (uint8_t)(1 + (position + seed * 37) % PERIOD);
}

void fill_pattern(void *bytes, size_t size, uint64_t seed)
{
	uint8_t *byte = bytes;

	for (size_t i = 0; i < MIN(size, PERIOD); i++)
		byte[i] = pattern_byte(i, seed);
	for (size_t filled = PERIOD; filled < size; filled *= 2)
		memcpy(byte + filled, byte, MIN(filled, size - filled));
}

bool has_pattern(const void *bytes, size_t size, uint64_t seed)
{
	const uint8_t *byte = bytes;

	for (size_t i = 0; i < MIN(size, PERIOD); i++)
		if (byte[i] != pattern_byte(i, seed))
			return false;
	return size <= PERIOD || memcmp(byte, byte + PERIOD, size - PERIOD) == 0;
}
