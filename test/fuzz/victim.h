/*
 * A queue pair of soft's, without the core and without threads, whose peer is played by a fuzzer. The input is a
 * script of that peer's moves and of the consumer's. Whatever it says, no memory but the open region may be touched,
 * and each posted operation completes once and in order.
 */
#pragma once

#include "soft/qp/qp.h"
#include "test/fuzz/fuzz.h"

struct script {
	const uint8_t *bytes;
	size_t size;
};

/* Past the script's end these give 0. */
uint8_t script_byte(struct script *script);
/* Mostly small, and often a multiple of 1 KiB. */
uint32_t script_number(struct script *script);
/* A sound frame, often the next piece of a message, with perhaps one field damaged. */
struct frame script_frame(struct script *script);
/* Copies out up to that many bytes. */
void script_bytes(struct script *script, void *bytes, size_t size);

/* Each channel's fuzzer defines these. The socket is the peer's end. */
void peer_attach(struct qp *qp, int qp_socket);
void peer_move(struct script *script, int socket);
