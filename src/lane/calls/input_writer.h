/* The keeper's side of the logs of model/input_log.h. */
#pragma once

#include "model/claim.h"
#include "model/input_log.h"

void input_writer_open(const char *scratch);
bool input_writer_is_open(void);

/* Fills in the entry's length. A log that has been taken away stays away. */
void input_writer_add(int process, InputLogEntry entry, const char *first, const char *second);
/* A negative `process` stands for every one. */
void input_writer_add_once(int process, InputLogKind kind, const char *text);
/* The same for a CLAIM_DIAL or a CLAIM_SERVER. Other kinds are left out, as is all before it is
 * open. */
void input_writer_add_server(int process, ClaimKind kind, const char *name);

/* Keeps track of the uses of paths that need not be written again. It may forget them. */
bool input_writer_has_path(int process, unsigned uses, const char *path);
void input_writer_remember_path(int process, unsigned uses, const char *path);
void input_writer_forget_paths(void);
