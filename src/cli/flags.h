/* The syntax of a command line. GOption cannot read dotnet's `-p:Name=Value`, or `-j8`. */
#pragma once
#include "config/settings.h"

typedef struct {
    const Setting *setting; /* NULL for a word that is no flag */
    const char *value;      /* "true" for a switch that has none */
} Flag;

/* Returns the Flags, and moves *arguments past them and past a `--` that ends them.
 * Unless `accepted` is NULL, a flag that it does not name is an error. */
GArray *flags_parse(char ***arguments, const char *const *accepted, GError **error);

/* Lists every flag, for --help. */
void flags_describe(GString *out);
