/* The parts of the user's assemblies that a host depends on, from what its profilers have logged.
 *
 * An assembly that a process opens more often than its runtime loads it is read as a file, and then
 * counts whole. So a process without the profiler loses precision, and nothing else. */
#pragma once

#include "affected/current.h"
#include "model/input_log.h"

typedef struct CodeUses CodeUses;

/* `test_assembly` is the suite's, and may be NULL. */
CodeUses *code_uses_new(Current *current, const char *test_assembly);
void code_uses_free(CodeUses *uses);

/* For the profiler's entries. `path` is the machine's for a LOG_MODULE that has a file, and else
 * NULL. */
void code_uses_add(CodeUses *uses, const InputLogEntry *entry, const char *path);
/* That process has opened an assembly for which file_cache_built_code gave `code`. */
void code_uses_add_read(CodeUses *uses, int pid, const char *path, Code *code);
/* Whether it is NUnit that lists that folder, as it looks for code beside and above the tests. */
bool code_uses_is_exploring(const CodeUses *uses, int pid, const char *folder);
/* The host is asked for these Tests, which may be NULL. */
void code_uses_begin_request(CodeUses *uses, const GPtrArray *tests);

/* Adds the inputs so far. A discovery depends on every type of the test assembly. */
void code_uses_collect(CodeUses *uses, bool is_discovery, Trace *trace);
