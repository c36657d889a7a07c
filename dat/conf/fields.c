#include "dat/conf/fields.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>

/* The byte-order mark counts as a blank, which also serves files that were joined. So does DOS's end-of-file mark. */
static const wchar_t blanks[] = L" \t\v\f\x1a\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff";
/* The first three are Windows-1252's. */
static const wchar_t curly_quotes[] = L"\x84\x93\x94\u201c\u201d\u201e\u2033\u00ab\u00bb";

/* Steps through UTF-8. A byte that is not part of it stands for itself, as in Latin-1. */
struct cursor {
	const char *at;
	const char *end;
	wchar_t character;
	size_t size; /* Of that character; 0 at the end. */
};

static void decode(struct cursor *cursor)
{
	size_t left = (size_t)(cursor->end - cursor->at);
	uint8_t lead = left > 0 ? (uint8_t)*cursor->at : 0;
	cursor->character = lead;
	cursor->size = left > 0;

	/* Not mbrtowc, which follows the program's locale. */
	size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	if (lead < 0xc2 || size > left)
		return;
	uint32_t code = lead & (0x7fU >> size);
	for (size_t i = 1; i < size; i++) {
		uint8_t next = (uint8_t)cursor->at[i];
		if ((next & 0xc0) != 0x80)
			return;
		code = code << 6 | (next & 0x3fU);
	}
	cursor->character = (wchar_t)code;
	cursor->size = size;
}

static struct cursor cursor_on(const char *text, size_t length)
{
	struct cursor cursor = { .at = text, .end = text + length };
	decode(&cursor);
	return cursor;
}

static void skip(struct cursor *cursor)
{
	cursor->at += cursor->size;
	decode(cursor);
}

static char *copy(struct cursor *cursor, char *out)
{
	memmove(out, cursor->at, cursor->size);
	out += cursor->size;
	skip(cursor);
	return out;
}

static bool is_one_of(const struct cursor *cursor, const wchar_t *set)
{
	return cursor->character != L'\0' && wcschr(set, cursor->character);
}

static char *copy_word(struct cursor *cursor, char *out)
{
	while (cursor->size > 0 && !is_one_of(cursor, blanks))
		out = copy(cursor, out);
	return out;
}

/* Returns null if the quote is not closed. */
static char *copy_quoted(struct cursor *cursor, char *out, bool curly_closes_straight)
{
	bool curly_closes = curly_closes_straight || cursor->character != L'"';
	skip(cursor);
	while (cursor->size > 0) {
		if (cursor->character == L'"' || (curly_closes && is_one_of(cursor, curly_quotes))) {
			skip(cursor);
			return out;
		}
		if (cursor->character == L'\\')
			skip(cursor);
		out = copy(cursor, out);
	}
	return NULL;
}

static enum conf_split split(struct cursor cursor, char *out, struct conf_fields *fields, bool curly_closes_straight)
{
	fields->count = 0;
	for (;;) {
		while (is_one_of(&cursor, blanks))
			skip(&cursor);
		if (cursor.size == 0 || cursor.character == L'#')
			return SPLIT_DONE;
		if (fields->count < FIELD_COUNT)
			fields->text[fields->count] = out;
		fields->count++;

		bool is_quoted = cursor.character == L'"' || is_one_of(&cursor, curly_quotes);
		char *end = is_quoted ? copy_quoted(&cursor, out, curly_closes_straight) : copy_word(&cursor, out);
		if (!end)
			return SPLIT_OPEN_QUOTE;
		if (memchr(out, '\0', (size_t)(end - out)))
			return SPLIT_NULL_BYTE;
		*end = '\0';
		out = end + 1;
	}
}

enum conf_split conf_split_line(const char *line, size_t length, char *storage, struct conf_fields *fields)
{
	/* A curly quote between straight ones is text, as it is for DAPL, as long as that makes a whole entry. */
	struct cursor start = cursor_on(line, length);
	if (split(start, storage, fields, false) == SPLIT_DONE && fields->count == FIELD_COUNT)
		return SPLIT_DONE;
	return split(start, storage, fields, true);
}

char *conf_tidy_blanks(char *text)
{
	struct cursor cursor = cursor_on(text, strlen(text));
	char *out = text;
	char *end = text;
	while (cursor.size > 0) {
		if (is_one_of(&cursor, blanks)) {
			skip(&cursor);
			if (out > text)
				*out++ = ' ';
		} else {
			out = copy(&cursor, out);
			end = out;
		}
	}
	*end = '\0';
	return text;
}
