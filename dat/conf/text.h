/* Turning bytes into characters. iconv does all the decoding, since mbrtowc would follow the program's locale. */
#pragma once

#include <iconv.h>
#include <stddef.h>

/* All zero is ready for use. It opens its converter at the first byte that is not ASCII. */
struct text_decoder {
	iconv_t converter;
};

/*
 * Reads one character of UTF-8 and returns its size, which is 0 only if there are no bytes. A byte that is not part of
 * UTF-8 stands for itself, as in Latin-1.
 */
size_t text_decode(struct text_decoder *decoder, const char *bytes, size_t size, wchar_t *character);
void text_decoder_close(struct text_decoder *decoder);

/*
 * If the bytes are UTF-16 or UTF-32, sets *utf8 to a copy for the caller to free, and *size to its size. Other text
 * is left alone, since names and paths must keep their bytes. Returns 0 or an errno value.
 */
int text_narrow(const char *bytes, size_t *size, char **utf8);
