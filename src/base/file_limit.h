/* The soft limit on open files. lanes needs several for each lane, and its children get the limit
 * that the user set. */
#pragma once

/* Raises this process's to the hard limit, and remembers `original`. */
void file_limit_raise(int original);

/* What was remembered, or else the present limit. */
int file_limit_original(void);

/* For a child that is about to execute a program. Safe after vfork. */
void file_limit_restore(void);
