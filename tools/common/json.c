#include "tools/common/json.h"

#include "dat/conf/text.h"

#include <stdio.h>
#include <string.h>

/* The length of the start that needs neither decoding nor an escape, which is nearly always all. */
static size_t plain_length(const char *text)
{
	size_t length = 0;
	while (text[length] >= ' ' && text[length] <= '~' && text[length] != '"' && text[length] != '\\')
		length++;
	return length;
}

void json_print_string(const char *text)
{
	if (!text) {
		fputs("null", stdout);
		return;
	}
	struct text_decoder decoder = { 0 };
	const char *end = text + strlen(text);
	wchar_t character;
	putchar_unlocked('"');
	text += fwrite_unlocked(text, 1, plain_length(text), stdout);
	for (size_t size; (size = text_decode(&decoder, text, (size_t)(end - text), &character)) > 0; text += size) {
		if (character == '"' || character == '\\')
			printf("\\%c", *text);
		else if (character < ' ' ||
			 (character > '~' && size == 1)) /* JSON must be UTF-8, and a name need not be. */
			printf("\\u%04x", (unsigned int)character);
		else
			fwrite(text, 1, size, stdout);
	}
	putchar_unlocked('"');
	text_decoder_close(&decoder);
}
