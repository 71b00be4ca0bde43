/* The values of lanes.ini, read with errors that name their line and key. */
#pragma once
#include "config/ini_file.h"
#include "config/settings.h"
#include "formats/filter/filter.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Among the known keys, this allows any "env.NAME". */
#define KEY_VARIABLES "env.NAME"

bool entries_check(const IniSection *section, const char *const *known, GError **error);

/* Puts the line and the key before an error that is set, and returns false. */
bool entry_blame(const IniEntry *entry, GError **error);

/* As fail, for a value that the user has to change. */
#define entry_fail(entry, error, ...)                                                              \
    (fail(error, EXIT_USAGE, __VA_ARGS__) || entry_blame(entry, error))

/* A value that is no command may stand in quotes, as it would on a command line. NULL for NULL. */
char *entry_text(const IniEntry *entry);

/* An absolute path, from one that is relative to `folder` or starts with ~/. */
char *entry_path(const char *text, const char *folder);

/* These leave `out` as it is for a NULL entry. */
bool entry_command(const IniEntry *entry, char ***out, GError **error);
bool entry_filter(const IniEntry *entry, Filter **out, GError **error);
bool entry_duration(const IniEntry *entry, int64_t *out_usec, GError **error);
bool entry_count(const IniEntry *entry, int most, int *out, GError **error);
/* The names between commas. */
bool entry_names(const IniEntry *entry, char ***out, GError **error);
/* `choices` are joined by '|'. */
bool entry_choice(const IniEntry *entry, const char *choices, int *out, GError **error);

/* The section's "env.NAME = value" entries, as NAME=value. */
char **entries_variables(const IniSection *section);
