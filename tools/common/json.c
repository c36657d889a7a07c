#include "tools/common/json.h"

#include "dat/conf/text.h"

#include <stdio.h>
#include <string.h>

void json_print_string(const char *text)
{
	if (!text) {
		fputs("null", stdout);
		return;
	}
	struct text_decoder decoder = { 0 };
	const char *end = text + strlen(text);
	wchar_t character;
	putchar('"');
	for (size_t size; (size = text_decode(&decoder, text, (size_t)(end - text), &character)) > 0; text += size) {
		if (character == '"' || character == '\\')
			printf("\\%c", *text);
		else if (character < ' ' ||
			 (character > '~' && size == 1)) /* JSON must be UTF-8, and a name need not be. */
			printf("\\u%04x", (unsigned int)character);
		else
			fwrite(text, 1, size, stdout);
	}
	putchar('"');
	text_decoder_close(&decoder);
}
