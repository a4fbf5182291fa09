/* perform FILE: acts out each play of the file. A play is a title, "# …", and the lines under it,
 * which stage.h explains. Several may share a line, with " | " between them. */
#include <stdio.h>

#include "tests/plays/stage.h"

/* Returns the number of the line after the play. */
static guint perform(const char *path, char **lines, guint title, int *failures)
{
    g_auto(Stage) stage;
    stage_init(&stage);
    g_autoptr(GError) error = nullptr;
    guint number = title + 1;
    for (; lines[number] && lines[number][0] != '#'; number++) {
        g_auto(GStrv) directions = g_strsplit(lines[number], " | ", -1);
        for (char **direction = directions; *direction && !error; direction++) {
            if (stage_direct(&stage, g_strstrip(*direction), &error))
                continue;
            printf("%s:%u: %s\n  %s: %s\n", path, number + 1, lines[title], *direction,
                   error->message);
            ++*failures;
        }
    }
    return number;
}

int main(int argc, char **argv)
{
    g_autofree char *text = nullptr;
    if (argc != 2 || !g_file_get_contents(argv[1], &text, nullptr, nullptr))
        return 2;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    int plays = 0, failures = 0;
    for (guint number = 0; lines[number]; plays++)
        number = perform(argv[1], lines, number, &failures);
    printf("%d plays, %d failed\n", plays, failures);
    return failures || !plays;
}
