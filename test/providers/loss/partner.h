/* The same program on the other host, reached over TCP. Both run each test in step. */
#pragma once

#include "test/support/side.h"

/* 0 or 1. */
extern unsigned int own_rank;

/* Rank 1 listens at this IPv4 address, and rank 0 tries it until the other host has started. */
bool meet_partner(unsigned int rank, const char *address);
/* Returns once the partner has called it too. */
void swap_with_partner(const void *mine, void *theirs, size_t size);
void await_other_guest(void);
