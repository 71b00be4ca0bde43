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
    return text_is_word(name, "Mini")     ? 1
           : text_is_word(name, "Heap")   ? 2
           : text_is_word(name, "Triage") ? 3
                                          : 4;
}
