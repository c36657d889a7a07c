#include "dat/conf/parser.h"

#include "dat/conf/fields.h"
#include "dat/conf/key.h"
#include "dat/conf/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

struct parser {
	struct conf_visitor *visitor;
	struct text_decoder decoder;
	size_t line_number;
	char field_storage[CONF_MAX_LINE_LENGTH + 1];
};

__attribute__((format(printf, 2, 3))) static void report(const struct parser *parser, const char *format, ...)
{
	char message[256];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	parser->visitor->problem(parser->visitor, parser->line_number, message);
}

static bool is_number(const char *text)
{
	return *text && text[strspn(text, DIGITS)] == '\0';
}

static DAT_UINT32 to_version(const char *digits)
{
	unsigned long long number = strtoull(digits, NULL, 10);
	return number < UINT32_MAX ? (DAT_UINT32)number : UINT32_MAX;
}

static bool parse_name(const struct parser *parser, const char *text, struct conf_entry *entry)
{
	if (key_set_name(&entry->key, text))
		return true;
	report(parser, "line skipped: the name is longer than %d bytes", DAT_NAME_MAX_LENGTH - 1);
	return false;
}

static bool is_api(const char *text)
{
	const size_t major_length = *text && strchr("uUkK", *text) ? strspn(text + 1, DIGITS) : 0;
	return major_length > 0 && text[1 + major_length] == '.' && is_number(text + 2 + major_length);
}

static bool parse_api(const struct parser *parser, const char *text, struct conf_entry *entry)
{
	if (!is_api(text)) {
		report(parser, "line skipped: field 2 is \"%.64s\", not an API version such as u2.0", text);
		return false;
	}
	entry->is_kernel = *text == 'k' || *text == 'K';
	entry->key.dapl_version_major = to_version(text + 1);
	entry->key.dapl_version_minor = to_version(strchr(text, '.') + 1);
	return true;
}

/* Reads KEYWORD or nonKEYWORD. DAPL ignores whatever follows the keyword, so that only earns a warning. */
static bool parse_switch(const struct parser *parser, const struct conf_fields *fields, enum conf_field field,
			 const char *keyword, bool *is_on)
{
	const char *text = fields->text[field];
	*is_on = strncasecmp(text, "non", strlen("non")) != 0;
	const char *word = *is_on ? text : text + strlen("non");
	if (strncasecmp(word, keyword, strlen(keyword)) != 0) {
		report(parser, "line skipped: field %d is \"%.64s\", not %s or non%s", field + 1, text, keyword,
		       keyword);
		return false;
	}
	if (word[strlen(keyword)] != '\0')
		report(parser, "warning: \"%.64s\" is read as %s%s", text, *is_on ? "" : "non", keyword);
	return true;
}

/* Nothing uses this field, but a wrong one shows that the others are out of place. */
static bool check_provider_version(const struct parser *parser, const char *text)
{
	const char *minor = strrchr(text, '.');
	const char *major = minor ? memrchr(text, '.', (size_t)(minor - text)) : NULL;
	if (major && major[strspn(major, DIGITS ".")] == '\0')
		return true;
	report(parser, "line skipped: field 6 is \"%.64s\", not a provider version such as dapl.2.0", text);
	return false;
}

static bool is_foreign_comment(const char *field)
{
	return field[0] == ';' || strncmp(field, "//", 2) == 0;
}

/* The entry is still offered under these bytes, though no program is likely to ask for them. */
static void check_name(struct parser *parser, const char *name)
{
	if (is_foreign_comment(name))
		report(parser, "warning: only # starts a comment, so this line is an entry named \"%.64s\"", name);
	else if (conf_has_typographic_dash(&parser->decoder, name))
		report(parser,
		       "the name \"%.64s\" has a typographic dash, so programs will not find it; type - instead", name);
}

static void parse_entry(struct parser *parser, const struct conf_fields *fields)
{
	struct conf_entry entry = {
		.line_number = parser->line_number,
		.library = fields->text[FIELD_LIBRARY],
		.parameters = conf_tidy_blanks(&parser->decoder, fields->text[FIELD_PARAMETERS]),
	};
	bool is_thread_safe = false;
	if (!parse_name(parser, fields->text[FIELD_NAME], &entry) ||
	    !parse_api(parser, fields->text[FIELD_API], &entry) ||
	    !parse_switch(parser, fields, FIELD_THREAD_SAFETY, "threadsafe", &is_thread_safe) ||
	    !parse_switch(parser, fields, FIELD_DEFAULT, "default", &entry.is_default) ||
	    !check_provider_version(parser, fields->text[FIELD_PROVIDER_VERSION]))
		return;
	entry.key.is_thread_safe = is_thread_safe ? DAT_TRUE : DAT_FALSE;
	check_name(parser, entry.key.ia_name);

	const char *platform =
		fields->count > FIELD_PLATFORM ? conf_tidy_blanks(&parser->decoder, fields->text[FIELD_PLATFORM]) : "";
	entry.is_fallback = strcasecmp(platform, CONF_FALLBACK) == 0;
	/* Without its quotes, "mlx5_0 2" is two fields and would quietly open port 1. */
	if (is_number(platform) && !strchr(entry.parameters, ' '))
		report(parser, "warning: field 8 is not used; if it is the port, write \"%.64s %.16s\" in quotes",
		       entry.parameters, platform);
	parser->visitor->entry(parser->visitor, &entry);
}

/* Names the likely cause for a line that is no entry. The first `whole` fields can be read. */
static const char *likely_mistake(const struct conf_fields *fields, size_t whole)
{
	for (size_t i = 0; i < whole && i < FIELDS_KEPT; i++) {
		if ((i == FIELD_NAME || i > FIELD_PARAMETERS) && is_foreign_comment(fields->text[i]))
			return "only # starts a comment";
		if (i >= FIELD_COUNT && is_api(fields->text[i]))
			return "it holds a second entry, which needs a line of its own";
	}
	return whole > FIELD_COUNT ? "put parameters with spaces in double quotes"
				   : "a whole entry must be on one line";
}

static void parse_line(struct parser *parser, const char *line, size_t length)
{
	if (length > CONF_MAX_LINE_LENGTH) {
		report(parser, "line skipped: it is longer than %d bytes", CONF_MAX_LINE_LENGTH);
		return;
	}
	struct conf_fields fields;
	enum conf_split result = conf_split_line(&parser->decoder, line, length, parser->field_storage, &fields);
	if (fields.count == 0)
		return;
	const char *mistake = likely_mistake(&fields, fields.count - (result != SPLIT_DONE));
	if (result == SPLIT_OPEN_QUOTE)
		report(parser, "line skipped: the quote that opens field %zu is not closed; %s", fields.count, mistake);
	else if (result == SPLIT_NULL_BYTE)
		report(parser, "line skipped: field %zu holds a null byte", fields.count);
	else if (fields.count > FIELD_COUNT)
		report(parser, "line skipped: it has %zu fields, not %d; %s", fields.count, FIELD_COUNT, mistake);
	else if (fields.count <= FIELD_PARAMETERS)
		report(parser, "line skipped: it has only %zu of the %d fields; %s", fields.count, FIELD_COUNT,
		       mistake);
	else if (is_foreign_comment(fields.text[FIELD_NAME]) && !is_api(fields.text[FIELD_API]))
		report(parser, "line skipped: %s", mistake);
	else if (fields.count == FIELD_PARAMETERS + 1 && strcmp(fields.text[FIELD_PARAMETERS], "\\") == 0)
		report(parser, "line skipped: a backslash does not continue it; %s", mistake);
	else
		parse_entry(parser, &fields);
}

static void parse_lines(struct parser *parser, const char *text, size_t size)
{
	size_t start = 0;
	for (parser->line_number = 1; start < size; parser->line_number++) {
		size_t end = start;
		while (end < size && text[end] != '\n' && text[end] != '\r')
			end++;
		parse_line(parser, text + start, end - start);
		bool is_crlf = size - end >= 2 && memcmp(text + end, "\r\n", 2) == 0;
		start = end + (is_crlf ? 2 : 1);
	}
}

int conf_parse(const char *bytes, size_t size, struct conf_visitor *visitor)
{
	if (size > CONF_MAX_FILE_SIZE)
		return EFBIG;
	struct parser *parser = malloc(sizeof(*parser));
	if (!parser)
		return ENOMEM;
	parser->visitor = visitor;
	parser->decoder = (struct text_decoder){ 0 };

	char *converted = NULL;
	int error = text_narrow(bytes, &size, &converted);
	if (!error)
		parse_lines(parser, converted ? converted : bytes, size);
	free(converted);
	text_decoder_close(&parser->decoder);
	free(parser);
	return error;
}
