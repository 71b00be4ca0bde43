/* The contents of an output folder at one moment, to tell later whether they have changed. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Fingerprint Fingerprint;

/* Covers what the runtime loads: assemblies, native libraries, deps.json and runtimeconfig.json.
 * `with_data` adds the other files up to 16 MiB, except logs, symbols, links and what runs have
 * written back. Hidden folders and the folder `left_out`, which may be NULL, are not entered. */
Fingerprint *fingerprint_take(const char *folder, bool with_data, const char *left_out);
void fingerprint_free(Fingerprint *fingerprint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fingerprint, fingerprint_free)

/* Adds the path of each file that is gone or has other bytes to `changed`, which borrows it. A file
 * is added once, and not if another run has written it back. Only files whose status has changed
 * are read. */
void fingerprint_compare(Fingerprint *fingerprint, GPtrArray *changed);

/* A hash of what the runtime loads, which is the same wherever the folder is. */
uint64_t fingerprint_of_code(const Fingerprint *fingerprint);

/* From now on that hash is the one of `original`, of which this is a rewritten form. */
void fingerprint_inherit_code(Fingerprint *fingerprint, const Fingerprint *original);

/* A hash of its data files too, at this path; 0 when it was taken without them. */
uint64_t fingerprint_of_all(const Fingerprint *fingerprint);
