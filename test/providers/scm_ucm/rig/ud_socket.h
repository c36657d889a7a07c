/* A bare UD queue pair on rxe0, with ucm's Q_Key. It is destroyed when the test ends. */
#pragma once

#include "test/providers/scm_ucm/rig/message.h"

struct ud_socket;

struct ud_socket *open_ud_socket(void);
uint32_t ud_socket_number(const struct ud_socket *ud);
/* To a QP on the same port. */
void ud_send(struct ud_socket *ud, uint32_t qp_number, const struct message *message);
struct message ud_receive(struct ud_socket *ud);
