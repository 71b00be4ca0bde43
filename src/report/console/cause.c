#include "report/console/cause.h"

#include "base/hash.h"
#include "base/text.h"

/* As .NET's sockets and the clients of the usual servers say it. */
#define UNREACHABLE                                                                                \
    "connection refused|actively refused|(failed|unable|not possible) to connect|"                 \
    "name or service not known|network is unreachable|no route to host|network-related or "        \
    "instance-specific|"                                                                           \
    "none of the specified endpoints|selecting a server|docker is either not running"
#define TEST_LIBRARY                                                                               \
    "^[^(]*(assert|should|verif|xunit\\.|nunit\\.|tunit\\.|moq\\.|nsubstitute\\.|fakeiteasy\\.)"
#define ASSERTION "\\bassert|\\bexpected\\b|\\bshould\\b"

static uint64_t add_text(uint64_t hash, const char *text)
{
    return text != NULL ? hash_bytes(text, strlen(text), hash) : hash;
}

/* How much of a stack says where it was thrown: up to the first frame that has a source file and is
 * no library's. The frames of an assertion library are the same for every test. Gives 0 when there
 * is no such frame. */
static size_t length_to_frame(const char *stack, const char *library)
{
    for (const char *line = stack; line != NULL && *line != '\0';) {
        size_t length = strcspn(line, "\n");
        g_autofree char *frame = g_strndup(line, length);
        if (strstr(frame, ":line ") != NULL && !text_matches(library, frame))
            return line + length - stack;
        line += length + (line[length] != '\0');
    }
    return 0;
}

/* A deterministic build gives the user's own files the paths that a package's have. */
static size_t origin_length(const TestFinished *result)
{
    size_t length = length_to_frame(result->stack, " in /_\\d*/");
    return length > 0 || text_matches(ASSERTION, result->message)
               ? length
               : length_to_frame(result->stack, TEST_LIBRARY);
}

uint64_t cause_of(const TestFinished *result)
{
    uint64_t hash = add_text(result->failure, result->message);
    if (result->failure == FAILURE_SERVICE ||
        (text_matches(UNREACHABLE, result->message) && !text_matches(ASSERTION, result->message)))
        return hash;
    size_t length = result->failure == FAILURE_TEST ? origin_length(result) : 0;
    if (length > 0)
        return hash_bytes(result->stack, length, hash);
    hash = add_text(hash, result->stack);
    /* A bare "exited with code 1" says nothing of its cause. */
    bool is_bare = result->failure != FAILURE_TEST || text_is_blank(result->stack);
    return is_bare ? add_text(add_text(hash, result->output), result->error_output) : hash;
}
