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
