#include "tools/datinfo/process/printable.h"

#include "dat/conf/text.h"
#include "tools/datinfo/process/array.h"

#include <stdbool.h>
#include <string.h>

/* C0, DEL and C1, and Unicode's separators of lines and changes of direction. iswcntrl would follow the locale. */
static bool is_control(wchar_t character)
{
	return character < ' ' || (character >= 0x7f && character <= 0x9f) ||
	       (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

char *printable_copy(const char *bytes, size_t size)
{
	const char *end = bytes + strnlen(bytes, size);
	char *copy = allocated(malloc(2 * (size_t)(end - bytes) + 1)), *out = copy;
	struct text_decoder decoder = { 0 };
	wchar_t character;

	for (size_t used; (used = text_decode(&decoder, bytes, (size_t)(end - bytes), &character)) > 0; bytes += used) {
		if (is_control(character)) {
			*out++ = '?';
		} else if (used == 1 && character > 0x7f) { /* Latin-1 */
			*out++ = (char)(0xc0 | character >> 6);
			*out++ = (char)(0x80 | (character & 0x3f));
		} else {
			out = mempcpy(out, bytes, used);
		}
	}
	*out = '\0';
	text_decoder_close(&decoder);
	return copy;
}

int whole_characters(const char *text, size_t size)
{
	size_t length = strnlen(text, size);

	while (length > 0 && (text[length] & 0xc0) == 0x80)
		length--;
	return (int)length;
}
