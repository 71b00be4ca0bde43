#include "watch/keys.h"

#include <unistd.h>

Keys keys_make(void)
{
    return (Keys){isatty(STDIN_FILENO)};
}

/* A terminal that does not control this process has no background. */
static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

void keys_take(Keys *keys)
{
    if (!keys->is_terminal || keys->is_taken || is_in_background() ||
        tcgetattr(STDIN_FILENO, &keys->usual) != 0)
        return;
    struct termios mode = keys->usual;
    mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    /* So a read does not wait, should another program have taken the key. */
    mode.c_cc[VMIN] = mode.c_cc[VTIME] = 0;
    keys->is_taken = tcsetattr(STDIN_FILENO, TCSANOW, &mode) == 0;
}

void keys_release(Keys *keys)
{
    if (keys->is_taken && !is_in_background())
        tcsetattr(STDIN_FILENO, TCSANOW, &keys->usual);
    keys->is_taken = false;
}

void keys_take_again(Keys *keys)
{
    keys_release(keys);
    keys_take(keys);
}

int keys_fd(const Keys *keys)
{
    return keys->is_taken ? STDIN_FILENO : -1;
}

char keys_read(Keys *keys)
{
    char key = 0;
    if (read(STDIN_FILENO, &key, 1) == 1)
        return key;
    /* It has been hung up, or a STOP has given it to the shell. */
    keys->is_terminal = isatty(STDIN_FILENO);
    keys->is_taken = keys->is_terminal && !is_in_background();
    return 0;
}
