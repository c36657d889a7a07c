/* Makes and ends a rank's connections. */
#pragma once

#include "test/stress/mpi/rank.h"

void request_connection(struct rank *rank, uint32_t peer);
bool is_connected(const struct rank *rank, uint32_t peer);
/* Handles requests and connection events. False if there were none. */
bool poll_connections(struct rank *rank);
/* Frees the receive regions, disconnects gracefully, waits for DISCONNECTED alone, and frees the endpoints. */
void end_connections(struct rank *rank);
