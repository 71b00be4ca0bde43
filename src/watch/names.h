/* What a name alone says about whether a change there is a save. */
#pragma once
#include <stdbool.h>

typedef enum {
    FOLDER_WATCHED,
    FOLDER_IGNORED,
    FOLDER_OF_BUILD, /* ignored if a file beside it is one that name_makes_output accepts */
} FolderRole;

FolderRole name_folder_role(const char *name);

/* Whether that file is the reason for a FOLDER_OF_BUILD of that name beside it. */
bool name_makes_output(const char *file, const char *folder);

/* An editor's swap, backup or half-written file, or a log. */
bool name_is_noise(const char *name);

/* Whether only a compiler reads it. Accepts a path too. */
bool name_is_source(const char *name);
