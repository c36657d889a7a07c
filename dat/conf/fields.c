#include "dat/conf/fields.h"

#include <stdbool.h>
#include <string.h>
#include <wchar.h>

/* The byte-order mark counts as a blank, which also serves files that were joined. So does DOS's end-of-file mark. */
static const wchar_t blanks[] = L" \t\v\f\x1a\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff";
/* The first three are Windows-1252's. */
static const wchar_t curly_quotes[] = L"\x84\x93\x94\u201c\u201d\u201e\u2033\u00ab\u00bb";
/* The first two are Windows-1252's. */
static const wchar_t dashes[] = L"\x96\x97\xad\u2010\u2011\u2012\u2013\u2014\u2015\u2212";

struct cursor {
	struct text_decoder *decoder;
	const char *at;
	const char *end;
	wchar_t character;
	size_t size; /* Of that character; 0 at the end. */
};

static void decode(struct cursor *cursor)
{
	cursor->size = text_decode(cursor->decoder, cursor->at, (size_t)(cursor->end - cursor->at), &cursor->character);
}

static struct cursor cursor_on(struct text_decoder *decoder, const char *text, size_t length)
{
	struct cursor cursor = { .decoder = decoder, .at = text, .end = text + length };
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
		if (fields->count < FIELDS_KEPT)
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

enum conf_split conf_split_line(struct text_decoder *decoder, const char *line, size_t length, char *storage,
				struct conf_fields *fields)
{
	/* A curly quote between straight ones is text, as it is for DAPL, as long as that makes a whole entry. */
	struct cursor start = cursor_on(decoder, line, length);
	if (split(start, storage, fields, false) == SPLIT_DONE && fields->count == FIELD_COUNT)
		return SPLIT_DONE;
	return split(start, storage, fields, true);
}

char *conf_tidy_blanks(struct text_decoder *decoder, char *text)
{
	struct cursor cursor = cursor_on(decoder, text, strlen(text));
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

bool conf_has_typographic_dash(struct text_decoder *decoder, const char *text)
{
	struct cursor cursor = cursor_on(decoder, text, strlen(text));
	while (cursor.size > 0 && !is_one_of(&cursor, dashes))
		skip(&cursor);
	return cursor.size > 0;
}
