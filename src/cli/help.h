/* --help. The man page and the shells' completions are made from this text. */
#pragma once
#include "cli/commands.h"

/* The help of one command, or for NULL the list of them all. */
bool help_print(const Command *command, GError **error);
