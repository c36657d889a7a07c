/* The eager and rendezvous protocols, and the progress engine. A message is checked as it arrives. */
#pragma once

#include "test/stress/mpi/rank.h"

/* Handles what has arrived, and yields the processor if nothing has. */
void progress(struct rank *rank);
/* The next one for that peer, which is connected. Like MPI_Send, it returns when the buffer is free. */
void send_message(struct rank *rank, uint32_t destination);
/* Until so many have come from that peer since the start. */
void await_messages(struct rank *rank, uint32_t source, uint32_t count);
void await_requests(struct rank *rank, uint32_t peer);
