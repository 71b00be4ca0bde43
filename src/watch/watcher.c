#include "watch/watcher.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "base/secrets.h"
#include "base/text.h"
#include "base/write_mark.h"
#include "watch/child.h"
#include "watch/judge.h"
#include "watch/keys.h"
#include "watch/names.h"
#include "watch/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* A save is several calls, and "save all" several files. Steady writes must not put it off. */
#define QUIET_USEC (50 * G_TIME_SPAN_MILLISECOND)
#define MOST_DELAY_USEC (500 * G_TIME_SPAN_MILLISECOND)
/* For what no event tells: a root that is back, or a job that is in the foreground again. */
#define TICK_USEC (500 * G_TIME_SPAN_MILLISECOND)

/* Some paths, for a line of text. */
typedef struct {
    char *first;
    bool has_others;
} Paths;

typedef struct {
    const WatchRequest *request;
    Judge *judge;
    Keys keys;
    int signals;

    RoundChild child;
    bool is_warming;   /* the child waits, and what it starts may write without a claim */
    bool is_running;   /* it has been told to go */
    bool is_stopping;  /* it has been told to stop */
    bool is_skipped;   /* it has no verdict */
    bool only_sources; /* have been saved since it started */
    WarmSpec warm;     /* for the next child that waits */

    int64_t news_at; /* of the first event that has not been looked at; or 0 */
    int64_t look_at, tick_at;
    RoundKind next;
    bool is_asked; /* for that one, by a key */
    bool is_at_rest;
    Paths saved, muted;
    bool is_quitting;
    int code;
    GError *error;
} Watcher;

G_GNUC_PRINTF(1, 2) static void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fd_write_all(STDOUT_FILENO, text, strlen(text));
}

static void paths_add(Paths *paths, const char *path)
{
    if (paths->first == NULL)
        paths->first = g_strdup(path);
    paths->has_others |= !g_str_equal(paths->first, path);
}

/* NULL for none. */
static char *paths_take_text(Paths *paths)
{
    if (paths->first == NULL)
        return NULL;
    g_autofree char *relative = path_for_display(paths->first), *safe = secrets_scrub(relative),
                    *shown = text_printable(safe, TEXT_LINE);
    char *text = g_strconcat(shown, paths->has_others ? " and others" : "", NULL);
    g_free(paths->first);
    *paths = (Paths){0};
    return text;
}

static void stop_child(Watcher *watcher)
{
    if (watcher->child.pid == 0 || watcher->is_stopping)
        return;
    watcher->is_stopping = true;
    round_child_signal(&watcher->child, INTERRUPT_QUIETLY);
}

static void quit(Watcher *watcher)
{
    watcher->is_quitting = true;
    stop_child(watcher);
}

/* Where an error is to go. Only the first is kept, and it ends the watcher. */
static GError **error_of(Watcher *watcher)
{
    return watcher->error == NULL ? &watcher->error : NULL;
}

static void take_message(Watcher *watcher, const Message *message)
{
    Tree *tree = watcher->request->tree;
    /* A round that runs few tests may need fewer services than the next. */
    uint64_t earlier = watcher->warm.services;
    if (message_is(message, "claim", 2) && tree_covers(tree, message->words[1]))
        judge_claim(watcher->judge, message->words[1], message_number(message, 2) != 0);
    else if (message_is(message, "root", 2))
        tree_add_root(tree, message->words[1], message_number(message, 2), error_of(watcher));
    else if (message_is(message, "ready", 0))
        watcher->is_warming = false;
    else if (message_is(message, "skipped", 0))
        watcher->is_skipped = true;
    else if (!watcher->is_stopping && warm_spec_read(&watcher->warm, message))
        watcher->warm.services |= earlier;
}

static void read_messages(Watcher *watcher)
{
    g_auto(Message) message = MESSAGE_INIT;
    while (watcher->child.fd >= 0) {
        if (channel_receive(watcher->child.fd, &message))
            take_message(watcher, &message);
        else if (errno == EAGAIN)
            break;
        else if (errno != ECONNRESET)
            fd_close(&watcher->child.fd);
    }
}

static void weigh_change(Watcher *watcher, const char *path, const char *origin)
{
    if (write_mark_holds(path) || !tree_covers(watcher->request->tree, path))
        return;
    Reaction reaction = judge_change(watcher->judge, path, origin);
    if (reaction == REACT_MUTE)
        paths_add(&watcher->muted, path);
    if (reaction < REACT_QUEUE)
        return;
    paths_add(&watcher->saved, path);
    if (watcher->next == ROUND_NONE)
        watcher->next = ROUND_AFFECTED;
    watcher->only_sources &= name_is_source(path);
    bool is_option_file =
        g_str_has_suffix(path, "/lanes.ini") ||
        g_strv_contains((const char *const *)watcher->request->option_files, path);
    if (is_option_file)
        warm_spec_clear(&watcher->warm);
    if (watcher->is_running ? reaction == REACT_CANCEL : is_option_file)
        stop_child(watcher);
}

static void note_news(Watcher *watcher)
{
    int64_t now = g_get_monotonic_time();
    if (watcher->news_at == 0)
        watcher->news_at = now;
    watcher->look_at = MIN(now + QUIET_USEC, watcher->news_at + MOST_DELAY_USEC);
}

/* Judges all that has changed up to now. */
static void look(Watcher *watcher)
{
    Tree *tree = watcher->request->tree;
    tree_read(tree);
    tree_poll_roots(tree);
    watcher->news_at = 0;
    g_autoptr(GArray) changes = tree_take_changes(tree, error_of(watcher));
    /* The claim for a write that has been seen was sent before it. */
    read_messages(watcher);
    for (EACH_AT(const TreeChange, change, changes))
        weigh_change(watcher, change->path, change->origin);
}

static bool start_child(Watcher *watcher)
{
    watcher->only_sources = true;
    return round_child_start(&watcher->child, watcher->request->arguments, error_of(watcher));
}

static void begin_round(Watcher *watcher)
{
    static const char *const titles[] = {[ROUND_AFFECTED] = "running what is affected",
                                         [ROUND_ALL] = "running all tests",
                                         [ROUND_FAILED] = "running the failures"};
    if (watcher->child.pid == 0 && !start_child(watcher))
        return;
    g_autofree char *saved = paths_take_text(&watcher->saved);
    say("\n--- %s%s%s\n", saved != NULL ? saved : "", saved != NULL ? " changed: " : "",
        titles[watcher->next]);
    if (watcher->is_asked)
        judge_rest(watcher->judge);
    judge_begin_round(watcher->judge);
    channel_send(watcher->child.fd,
                 WORDS("go", DECIMAL(watcher->next), DECIMAL(watcher->only_sources)), NULL, 0);
    watcher->next = ROUND_NONE;
    watcher->is_running = true;
    watcher->is_asked = watcher->is_at_rest = watcher->is_warming = false;
}

static void mention_muted(Watcher *watcher)
{
    g_autofree char *muted = paths_take_text(&watcher->muted);
    if (muted != NULL)
        say("\n%s changed during many runs in a row, so lanes takes that for the work of the "
            "build or the tests. Such a change now counts only between runs.\n",
            muted);
}

static void await_save(Watcher *watcher)
{
    mention_muted(watcher);
    if (watcher->warm.services != 0 && start_child(watcher)) {
        warm_spec_send(watcher->child.fd, &watcher->warm);
        watcher->is_warming = watcher->warm.writes_unseen;
    }
    if (!watcher->is_warming)
        judge_rest(watcher->judge);
    say("\nWatching for changes.%s\n",
        watcher->keys.is_terminal ? " Enter: run affected, a: all, f: failures, q: quit" : "");
}

static void take_verdict(Watcher *watcher, int status)
{
    bool is_killed = WIFSIGNALED(status) && !watcher->is_stopping;
    if (is_killed)
        say("\nThe run was ended by a signal: %s\n", g_strsignal(WTERMSIG(status)));
    if (watcher->is_skipped)
        return;
    watcher->code = is_killed           ? EXIT_FAULT
                    : WIFEXITED(status) ? WEXITSTATUS(status)
                                        : EXIT_CANCELLED;
    if (watcher->code == EXIT_PASSED || watcher->code == EXIT_FAILED)
        judge_complete_round(watcher->judge);
}

static void end_child(Watcher *watcher, int status)
{
    look(watcher);
    fd_close(&watcher->child.fd);
    judge_drop_claims(watcher->judge);
    bool has_run = watcher->is_running;
    if (has_run)
        take_verdict(watcher, status);
    watcher->is_warming = watcher->is_running = watcher->is_stopping = watcher->is_skipped = false;
    if (has_run && watcher->next == ROUND_NONE && !watcher->is_quitting)
        await_save(watcher);
}

static void ask_for(Watcher *watcher, RoundKind kind)
{
    watcher->next = kind;
    watcher->is_asked = true;
    if (watcher->is_running)
        stop_child(watcher);
}

static void take_key(Watcher *watcher)
{
    char key = g_ascii_tolower(keys_read(&watcher->keys));
    if (key == '\n' || key == '\r')
        ask_for(watcher, ROUND_AFFECTED);
    else if (key == 'a')
        ask_for(watcher, ROUND_ALL);
    else if (key == 'f')
        ask_for(watcher, ROUND_FAILED);
    else if (key == 'q')
        quit(watcher);
}

static void take_signal(Watcher *watcher)
{
    int number = signals_read(watcher->signals);
    if (number == SIGTSTP) {
        keys_release(&watcher->keys);
        signals_suspend();
        keys_take(&watcher->keys);
    } else if (number == SIGCONT) {
        keys_take_again(&watcher->keys);
    } else if (number == SIGPIPE) {
        quit(watcher);
    } else if (number != SIGCHLD && number != 0) {
        /* The round ends as `lanes run` does, with the stacks of its tests. */
        watcher->is_quitting = watcher->is_stopping = true;
        round_child_signal(&watcher->child, number);
    }
}

static void wait_for_events(Watcher *watcher)
{
    Tree *tree = watcher->request->tree;
    int64_t until = watcher->news_at != 0 ? watcher->look_at : watcher->tick_at;
    int64_t usec = MAX(until - g_get_monotonic_time(), 0);
    struct pollfd fds[] = {{watcher->signals, POLLIN},
                           {keys_fd(&watcher->keys), POLLIN},
                           {watcher->child.fd, POLLIN},
                           {tree_fd(tree), POLLIN}};
    poll(fds, G_N_ELEMENTS(fds), (int)(usec / G_TIME_SPAN_MILLISECOND) + 1);
    if (fds[0].revents != 0)
        take_signal(watcher);
    if (fds[1].revents != 0 && keys_fd(&watcher->keys) >= 0)
        take_key(watcher);
    if (fds[2].revents != 0)
        read_messages(watcher);
    if (fds[3].revents != 0 && tree_read(tree))
        note_news(watcher);
    if (g_get_monotonic_time() < watcher->tick_at)
        return;
    watcher->tick_at = g_get_monotonic_time() + TICK_USEC;
    keys_take(&watcher->keys);
    if (tree_poll_roots(tree))
        note_news(watcher);
}

static bool is_between_rounds(const Watcher *watcher)
{
    return !watcher->is_running && !watcher->is_stopping && !watcher->is_quitting;
}

/* Returns whether the watcher is to end. */
static bool step(Watcher *watcher)
{
    int status;
    if (round_child_reap(&watcher->child, &status))
        end_child(watcher, status);
    bool is_due = watcher->news_at != 0 ? g_get_monotonic_time() >= watcher->look_at
                                        : is_between_rounds(watcher) &&
                                              (watcher->next != ROUND_NONE ||
                                               (!watcher->is_at_rest && !watcher->is_warming));
    if (is_due)
        look(watcher);
    if (is_due && is_between_rounds(watcher) && watcher->next != ROUND_NONE) {
        begin_round(watcher);
    } else if (is_due && is_between_rounds(watcher) && !watcher->is_warming) {
        watcher->is_at_rest = true;
        judge_rest(watcher->judge);
        mention_muted(watcher);
    }
    if (watcher->error != NULL)
        quit(watcher);
    return watcher->is_quitting && watcher->child.pid == 0;
}

int watcher_run(const WatchRequest *request, GError **error)
{
    autofd int signals = signals_open();
    if (signals < 0) {
        fail_errno(error, EXIT_SETUP, "cannot wait for signals");
        return EXIT_SETUP;
    }
    Watcher watcher = {request, judge_new(),    keys_make(),
                       signals, .child.fd = -1, .next = request->first};
    keys_take(&watcher.keys);
    while (!step(&watcher))
        wait_for_events(&watcher);
    keys_release(&watcher.keys);
    judge_free(watcher.judge);
    warm_spec_clear(&watcher.warm);
    g_free(watcher.saved.first);
    g_free(watcher.muted.first);
    if (watcher.error != NULL)
        g_propagate_error(error, watcher.error);
    return watcher.next == ROUND_NONE ? watcher.code : EXIT_CANCELLED;
}
