/* All that the tests know of shared memory's layout, which is private to the provider. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring_memory;

/* A part of the name of a listener's Unix socket. */
extern const char ring_layout[];
extern const size_t ring_size;
/* What a cell says in place of a size if it holds a frame, and the largest payload that one may have. */
extern const uint32_t framed_cell, largest_ring_fragment;

/* These spare the requester's first cell, since the ring is unmapped as soon as an end has seen the damage. */
void scribble_on_ring(struct ring_memory *ring, unsigned int seed, bool on_tail_too);
/* The frame's 32 bytes are those of TCP, in the host's order. */
void forge_second_cell(struct ring_memory *ring, uint32_t size, const void *frame);
