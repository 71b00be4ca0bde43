#include "lane/calls/call.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "lane/calls/caller_user.h"
#include "lane/calls/input_writer.h"
#include "lane/channel.h"

#include <glib-unix.h>
#include <signal.h>

enum {
    MAX_REMEMBERED = 100000,
    /* A server may serve nobody else while a connection is open. */
    KEPT_MS = 500,
};

static GHashTable *allowed; /* by key_of */
static GHashTable *held;    /* ticket -> Call */
static bool is_closing;

static char *key_of(int process, ClaimKind kind, const char *name)
{
    return g_strconcat(DECIMAL(process), " ", DECIMAL(kind), name != NULL ? " " : NULL, name, NULL);
}

static void send_claim(const Claim *claim)
{
    channel_send(CHANNEL_EVENTS_FD,
                 WORDS("claim", DECIMAL(claim->kind), claim->name, DECIMAL(claim->process),
                       DECIMAL(claim->ticket), DECIMAL(claim->deletes)),
                 NULL, 0);
}

static gboolean on_kept_too_long(void *data)
{
    Call *call = data;
    fd_close(&call->kept_fd);
    call->kept_timer = 0;
    return G_SOURCE_REMOVE;
}

static void call_free(Call *call)
{
    fd_close(&call->kept_fd);
    g_clear_handle_id(&call->kept_timer, g_source_remove);
    g_clear_pointer(&call->claims, g_ptr_array_unref);
    g_free(call);
}

/* The agent may itself be waiting for one of them, which it has just started. */
static void end_held_calls(void)
{
    is_closing = true;
    TABLE_FOREACH_VALUE(held, value) {
        Call *call = value;
        if (trap_is_waiting(&call->trapped))
            kill(call->trapped.thread, SIGKILL);
        call_free(call);
    }
    g_hash_table_remove_all(held);
}

static void run_handler(Call *call)
{
    bool is_other_user = caller_user_enter(&call->trapped);
    int outcome = call->handler(call);
    if (is_other_user)
        caller_user_leave();
    if (outcome != CALL_HELD) {
        if (outcome != CALL_ANSWERED)
            trap_answer(&call->trapped, outcome);
        call_free(call);
    } else if (is_closing) {
        end_held_calls();
    } else if (call->kept_fd >= 0 && call->kept_timer == 0) {
        call->kept_timer = g_timeout_add(KEPT_MS, on_kept_too_long, call);
    }
}

void call_handle(const TrappedCall *trapped, CallHandler handler)
{
    run_handler(NEW(Call, *trapped, handler, -1, -1));
}

int call_process(Call *call)
{
    if (call->process < 0)
        call->process = trap_mark_of(call->trapped.thread);
    return call->process;
}

bool claim_is_remembered(int process, ClaimKind kind, const char *name)
{
    g_autofree char *key = key_of(process, kind, name);
    return g_hash_table_contains(allowed, key);
}

bool call_is_allowed(Call *call, ClaimKind kind, const char *name)
{
    g_autofree char *key = key_of(call_process(call), kind, name);
    return g_hash_table_contains(allowed, key) ||
           (call->claims != NULL &&
            g_ptr_array_find_with_equal_func(call->claims, key, g_str_equal, NULL)) ||
           (name != NULL && call_is_allowed(call, kind, NULL));
}

bool call_claim(Call *call, ClaimKind kind, const char *name)
{
    static int last_ticket;
    input_writer_add_server(call_process(call), kind, name);
    if (call_is_allowed(call, kind, name))
        return true;
    if (call->claims == NULL)
        call->claims = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(call->claims, key_of(call->process, kind, name));
    call->awaited = kind;
    last_ticket = last_ticket % INT_MAX + 1;
    g_hash_table_insert(held, GINT_TO_POINTER(last_ticket), call);
    send_claim(&(Claim){kind, name, call->process, last_ticket, call->deletes});
    return false;
}

void claim_late(int process, ClaimKind kind, const char *name)
{
    input_writer_add_server(process, kind, name);
    if (g_hash_table_add(allowed, key_of(process, kind, name)))
        send_claim(&(Claim){kind, name, process});
}

static gboolean on_answer(int fd, GIOCondition condition, void *unused)
{
    g_auto(Message) answer = MESSAGE_INIT;
    if (!channel_receive(fd, &answer) || message_is(&answer, "close", 0)) {
        end_held_calls();
        return G_SOURCE_REMOVE;
    }
    Call *call;
    if (!message_is(&answer, "allow", 2) ||
        !g_hash_table_steal_extended(held, GINT_TO_POINTER(message_number(&answer, 1)), NULL,
                                     (void **)&call))
        return G_SOURCE_CONTINUE;
    if (g_hash_table_size(allowed) >= MAX_REMEMBERED)
        g_hash_table_remove_all(allowed);
    Allowance allowance = message_number(&answer, 2);
    if (allowance != ALLOW_ONCE)
        g_hash_table_add(allowed, allowance == ALLOW_KIND
                                      ? key_of(call->process, call->awaited, NULL)
                                      : g_strdup(call->claims->pdata[call->claims->len - 1]));
    if (trap_is_waiting(&call->trapped))
        run_handler(call);
    else
        call_free(call);
    return G_SOURCE_CONTINUE;
}

void calls_serve(void)
{
    allowed = table_by_text(NULL);
    held = g_hash_table_new(NULL, NULL);
    g_unix_fd_add(CHANNEL_EVENTS_FD, G_IO_IN, on_answer, NULL);
}
