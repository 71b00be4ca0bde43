#include "drivers/settings/outputs.h"

#include "base/text.h"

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

char *dump_path_in(const Dump *dump, const char *folder, const char *cause)
{
    GString *path = g_string_new(folder);
    g_string_replace(path, "%", "%%", 0);
    g_autofree char *name = text_is_empty(dump->name) ? g_strconcat(cause, "-%p-%t.dmp", NULL)
                                                      : g_path_get_basename(dump->name);
    g_string_append_printf(path, "/%s%s", name,
                           g_str_has_suffix(name, DUMP_SUFFIX) ? "" : DUMP_SUFFIX);
    g_string_replace(path, "{pid}", "%p", 0);
    g_string_replace(path, "{time}", "%t", 0);
    return g_string_free(path, false);
}
