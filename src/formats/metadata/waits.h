/* Private to metadata*.c: how long a method sleeps, as far as its code spells that out.
 *
 * It adds up each Thread.Sleep and each awaited Task.Delay whose time is a constant, through the
 * calls that stay in the assembly. Each counts once, whether it is in a loop or behind a condition.
 */
#pragma once
#include "formats/metadata/names.h"

typedef struct Waits Waits;

/* Borrows both, and lives in their pool. */
Waits *waits_new(const Streams *streams, Names *names);

int64_t waits_of_method(Waits *waits, uint32_t row);
