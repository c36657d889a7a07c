/*
 * The registry's two locks, in the order that they are taken. A thread may take either again while it holds it.
 * Neither is held across a close, which may wait for a thread that is calling the registry.
 */
#pragma once

/* Held across dat_provider_init, dat_provider_fini and opens: DAPL's providers share an unlocked list among them. */
void lock_providers(void);
void unlock_providers(void);

/* Held while a table changes or a library is mapped or unmapped, so that a fork never sees that half done. */
void lock_tables(void);
void unlock_tables(void);

/* To the end of the scope. A thread that was cancelled inside a provider would keep a lock, or half an adapter. */
#define NO_CANCELLATION                                                                                                \
	__attribute__((cleanup(restore_cancellation), unused)) const int cancel_state = hold_cancellation()
int hold_cancellation(void);
void restore_cancellation(const int *former);
