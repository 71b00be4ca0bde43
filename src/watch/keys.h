/* Single keys from the terminal on stdin, whose usual mode is put back afterwards. */
#pragma once
#include <stdbool.h>
#include <termios.h>

typedef struct {
    bool is_terminal;
    bool is_taken; /* `usual` is the mode to put back */
    struct termios usual;
} Keys;

Keys keys_make(void);

/* Takes the terminal, unless it is taken or this process is in the background. */
void keys_take(Keys *keys);

/* After a stop, during which a shell may have set its own mode. */
void keys_take_again(Keys *keys);
void keys_release(Keys *keys);

/* To wait on; -1 while the terminal is not taken. */
int keys_fd(const Keys *keys);

/* Once that is readable. Gives 0 for no key. */
char keys_read(Keys *keys);
