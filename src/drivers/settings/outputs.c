#include "drivers/settings/outputs.h"

#include "base/text.h"

/* Every dump has it, so that a pipeline can keep them from being published. */
#define DUMP_SUFFIX ".dmp"

void suite_add_logger(Suite *suite, char *logger)
{
    size_t count = suite->loggers != NULL ? g_strv_length(suite->loggers) : 0;
    suite->loggers = g_renew(char *, suite->loggers, count + 2);
    suite->loggers[count] = logger;
    suite->loggers[count + 1] = NULL;
}

int dump_type_number(const char *name)
{
    return text_is_word(name, "None")     ? 0
           : text_is_word(name, "Mini")   ? 1
           : text_is_word(name, "Heap")   ? 2
           : text_is_word(name, "Triage") ? 3
                                          : 4;
}

char *dump_file_name(const Dump *dump, const char *otherwise, const char *pid, const char *time)
{
    g_autofree char *given =
        g_path_get_basename(text_is_empty(dump->name) ? otherwise : dump->name);
    GString *name = g_string_new(given);
    g_string_append(name, g_str_has_suffix(given, DUMP_SUFFIX) ? "" : DUMP_SUFFIX);
    g_string_replace(name, "{pid}", pid, 0);
    g_string_replace(name, "{time}", time, 0);
    return g_string_free(name, false);
}

char *crash_dump_path(const Dump *dump, const char *folder)
{
    GString *path = g_string_new(folder);
    g_string_replace(path, "%", "%%", 0);
    g_autofree char *name = dump_file_name(dump, "crash-{pid}-{time}", "%p", "%t");
    g_string_append_printf(path, "/%s", name);
    return g_string_free(path, false);
}
