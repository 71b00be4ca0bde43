/* The variables that tests inherit. Reading one makes no system call, so they count all together.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether it differs between two terminals or two jobs of a CI service that `environment` is from.
 */
bool variable_is_volatile(const char *name, char **environment);
/* The NAME=value entries that count, sorted. `ignored` has names and patterns, separated by commas
 * or blanks, and may be NULL. */
char **environment_stable(char **environment, const char *ignored);

/* A digest that another machine can compare, and against which a guess is slow to test. It is never
 * 0. The first call for these bytes takes a good part of a second, and later ones find it in a
 * private file. With that, `variables` are kept, each as a keyed digest; it may be NULL. */
uint64_t digest_of_secrets(const char *work_tree, const char *bytes, size_t length,
                           char **variables);
/* The name of a variable that differs between two such digests, if both were made here; else NULL.
 */
char *environment_difference(const char *work_tree, uint64_t earlier, uint64_t later);

/* Whether it has a value in it that the run was given, or that of a variable which looks like a
 * secret. */
bool text_holds_secret(const char *text);
