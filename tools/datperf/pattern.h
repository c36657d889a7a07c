/* The data of --check. It differs from word to word and from one seed to the next. */
#pragma once

#include <stdint.h>

void pattern_fill(uint8_t *bytes, uint32_t size, uint64_t seed);
/* The length of the part that is as pattern_fill() left it. */
uint32_t pattern_match(const uint8_t *bytes, uint32_t size, uint64_t seed);
/* Ends the process unless the whole buffer is as pattern_fill() left it. */
void pattern_verify(const uint8_t *bytes, uint32_t size, uint64_t seed);
