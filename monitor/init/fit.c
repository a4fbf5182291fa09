/* Finds the rhythm of a stretch of runs. For each length of cycle the runs are folded onto one
 * turn of it, the best window that opens at each minute is found, and those that do not overlap
 * are kept. Every window has a price, so the shortest cycle that fits wins. */
#include "monitor/init/rhythm.h"

#include "monitor/schedule/zone_period.h"

#define LEAST_GAIN 8.0      /* odds of 3,000 to 1 against chance */
#define LEAST_FILLED 3      /* runs in a window */
#define LEAST_FILL 0.55     /* share of a window's occurrences that hold a run */
#define MOST_STRAYS_A_DAY 4 /* runs outside the windows that a person might start */
#define STRAY_SHARE 0.15    /* of the runs, assumed to be off schedule while windows are chosen */
#define WIDEST_WINDOW (6 * HOUR)

#define PRICE_OF_WINDOW 2.0 /* beside that of its position */
#define PRICE_OF_WORKING_DAYS 2.0
#define PRICE_OF_OTHER_DAYS 8.0
#define PRICE_OF_MONTHLY 4.0

static const Seconds cycles[] = {5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 20 * MINUTE, 30 * MINUTE,
                                 HOUR,       2 * HOUR,    3 * HOUR,    4 * HOUR,    6 * HOUR,
                                 8 * HOUR,   12 * HOUR,   DAY};

typedef struct {
    Seconds phase; /* whole minutes into its turn; first, for times_sort() */
    int turn;
} Point;

typedef struct {
    int day_class;
    guint counted_for; /* the window that last counted a run in this turn */
} Turn;

typedef struct {
    const Rhythm *rhythm;
    Time origin, first, last; /* wall times: where turn 0 begins, and the first and last run */
    GArray *points;           /* by phase, and then once more for windows that wrap around */
    Turn *turns;
    int turn_count, class_count;
    int due[DAY_CLASSES];
    double stray_rate;
} Fold;

typedef struct {
    Window window;
    double gain, price;
} Candidate;

static void fold_clear(Fold *fold)
{
    g_clear_pointer(&fold->points, g_array_unref);
    g_free(fold->turns);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fold, fold_clear)

static void fold_init(Fold *fold, const Rhythm *rhythm, Times walls)
{
    Seconds cycle = rhythm->cycle;
    *fold = (Fold){.rhythm = rhythm, .first = walls.at[0], .last = times_last(walls)};
    fold->origin = (fold->first / cycle - 1) * cycle;
    fold->turn_count = (int)((fold->last - fold->origin) / cycle) + 1;
    fold->class_count = rhythm->monthly ? DAY_CLASSES : 7;
    fold->stray_rate = STRAY_SHARE * (double)walls.count / (double)(fold->last - fold->first + 1);

    fold->turns = g_new0(Turn, fold->turn_count);
    for (int i = 0; i < fold->turn_count; i++) {
        fold->turns[i].day_class = rhythm_day_class(rhythm, fold->origin + i * cycle);
        fold->due[fold->turns[i].day_class]++;
    }

    fold->points = g_array_new(FALSE, FALSE, sizeof(Point));
    for (size_t i = 0; i < walls.count; i++) {
        Seconds since = walls.at[i] - fold->origin;
        Point point = {since % cycle / MINUTE * MINUTE, (int)(since / cycle)};
        g_array_append_val(fold->points, point);
    }
    times_sort(fold->points);
    for (size_t i = 0; i < walls.count; i++) {
        Point point = g_array_index(fold->points, Point, i);
        point = (Point){point.phase + cycle, point.turn - 1};
        g_array_append_val(fold->points, point);
    }
}

/* The days on which the window was mostly filled; none if too few of each were seen to tell. */
static Days usual_days(const Fold *fold, const Tally *tallies)
{
    Days days = 0;
    for (int i = 0; i < fold->class_count; i++) {
        if (tallies[i].due < 2)
            return 0;
        days |= (Days)(tallies[i].filled > LEAST_FILL * tallies[i].due) << i;
    }
    return days;
}

static double coin_likelihood(Tally tally)
{
    double chance = (double)tally.filled / MAX(tally.due, 1);
    return chance > 0 && chance < 1
               ? tally.filled * log(chance) + (tally.due - tally.filled) * log1p(-chance)
               : 0;
}

/* A job that often skips a run leaves some weekday or other empty by chance. */
static bool days_matter(Tally on, Tally off, double price)
{
    Tally all = {on.due + off.due, on.filled + off.filled};
    return 4 * off.filled <= off.due &&
           coin_likelihood(on) + coin_likelihood(off) - coin_likelihood(all) >= price;
}

static void try_days(const Fold *fold, const Tally *tallies, Window window, double price,
                     Candidate *best)
{
    Tally sum = {0}, rest = {0};
    for (int i = 0; i < fold->class_count; i++) {
        Tally *side = window.days >> i & 1 ? &sum : &rest;
        side->due += tallies[i].due;
        side->filled += tallies[i].filled;
    }
    if (sum.filled < LEAST_FILLED || sum.filled < LEAST_FILL * sum.due ||
        (rest.due && !days_matter(sum, rest, price)))
        return;
    price += PRICE_OF_WINDOW + log((double)fold->rhythm->cycle / (double)window.width);
    double gain = tally_likelihood(sum, window.width) - sum.filled * log(fold->stray_rate) - price;
    if (gain > best->gain)
        *best = (Candidate){window, gain, price};
}

static void try_window(const Fold *fold, const int *filled, Window window, Candidate *best)
{
    Tally tallies[DAY_CLASSES];
    for (int i = 0; i < fold->class_count; i++)
        tallies[i] = (Tally){fold->due[i], filled[i]};
    /* In the outermost turns, the window may lie outside the history. */
    for (int i = 0; i < fold->turn_count; i = i == 1 ? MAX(fold->turn_count - 1, 2) : i + 1) {
        Time opens = fold->origin + i * fold->rhythm->cycle + window.start;
        if (opens + window.width <= fold->first || opens > fold->last)
            tallies[fold->turns[i].day_class].due--;
    }

    window.days = usual_days(fold, tallies);
    if (fold->rhythm->monthly) {
        double price = PRICE_OF_OTHER_DAYS + PRICE_OF_MONTHLY + __builtin_popcount(window.days);
        try_days(fold, tallies, window, price, best);
        return;
    }
    try_days(fold, tallies, window, PRICE_OF_OTHER_DAYS, best);
    window.days = WORKING_DAYS;
    try_days(fold, tallies, window, PRICE_OF_WORKING_DAYS, best);
    window.days = EVERY_DAY;
    try_days(fold, tallies, window, 0, best);
}

static Candidate best_window_from(Fold *fold, guint first)
{
    const Point *points = (const Point *)fold->points->data;
    Seconds widest = MIN(fold->rhythm->cycle * 2 / 3, WIDEST_WINDOW), tried = 0, hole = 0;
    int filled[DAY_CLASSES] = {0}, total = 0;
    Candidate best = {0};

    /* Past two runs a turn, a window is swallowing its neighbour. */
    for (guint i = first; i + 1 < fold->points->len && (int)(i - first) < 2 * fold->turn_count;
         i++) {
        Turn *turn = &fold->turns[points[i].turn];
        if (turn->counted_for != first + 1) {
            turn->counted_for = first + 1;
            filled[turn->day_class]++;
            total++;
        }
        Seconds width = points[i].phase - points[first].phase + MINUTE;
        Seconds step = points[i + 1].phase - points[i].phase;
        /* Two crowds far apart are a time that was changed, not one wide window. */
        bool is_split = total >= 8 && hole > 30 * MINUTE && hole > width * 6 / 10;
        bool is_last = width + step > widest;
        if (step && !is_split && (is_last || width + step > tried * 9 / 8)) {
            try_window(fold, filled, (Window){points[first].phase, width}, &best);
            tried = width;
        }
        if (is_last)
            break;
        hole = MAX(hole, step);
    }
    return best;
}

static int compare_gains(const void *a, const void *b)
{
    double first = ((const Candidate *)a)->gain, second = ((const Candidate *)b)->gain;
    return COMPARE(second, first);
}

/* Keeps the windows in order, apart and alike: one far wider than the rest is catching strays. */
static bool add_window(Rhythm *rhythm, Window window)
{
    Seconds cycle = rhythm->cycle;
    int place = 0;
    for (int i = 0; i < rhythm->count; i++) {
        const Window *other = &rhythm->windows[i];
        Seconds ahead = (other->start - window.start + cycle) % cycle;
        if (ahead <= window.width || cycle - ahead <= other->width ||
            window.width > MAX(4 * other->width, 2 * HOUR))
            return false;
        place += other->start < window.start;
    }
    if (rhythm->count == MOST_WINDOWS)
        return false;
    for (int i = rhythm->count++; i > place; i--)
        rhythm->windows[i] = rhythm->windows[i - 1];
    rhythm->windows[place] = window;
    return true;
}

/* Returns the price of the windows. */
static double choose_windows(Rhythm *rhythm, Times walls)
{
    g_auto(Fold) fold = {0};
    fold_init(&fold, rhythm, walls);
    const Point *points = (const Point *)fold.points->data;

    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (guint i = 0; i < walls.count; i++) {
        if (i && points[i].phase == points[i - 1].phase)
            continue;
        Candidate candidate = best_window_from(&fold, i);
        if (candidate.gain > 0)
            g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, compare_gains);

    double price = 0;
    for (guint i = 0; i < candidates->len; i++)
        if (add_window(rhythm, g_array_index(candidates, Candidate, i).window))
            price += g_array_index(candidates, Candidate, i).price;
    return price;
}

/* Windows that cover much of the cycle, or miss many runs, can be found in any frequent job. */
static bool is_distinct(const Rhythm *rhythm, Times runs, int filled)
{
    Seconds covered = 0;
    for (int i = 0; i < rhythm->count; i++)
        covered += rhythm->windows[i].width;
    double days = (double)(times_last(runs) - runs.at[0]) / DAY;
    double strays = (double)runs.count - filled;
    return (rhythm->count == 1 || covered <= rhythm->cycle / 3) &&
           strays <= (strays <= MOST_STRAYS_A_DAY * days ? 1.5 : 0.3) * filled;
}

static void try_cycle(Rhythm rhythm, Times runs, Times walls, Rhythm *best, double *best_gain)
{
    double price = choose_windows(&rhythm, walls);
    Score score = rhythm_score(&rhythm, runs);
    if (is_distinct(&rhythm, runs, score.tally.filled) &&
        score.gain - price > MAX(*best_gain, LEAST_GAIN)) {
        *best = rhythm;
        *best_gain = score.gain - price;
    }
}

double rhythm_fit(Rhythm *rhythm, Times runs, GTimeZone *zone)
{
    *rhythm = (Rhythm){.zone = zone};
    if (runs.count <= LEAST_FILLED)
        return 0;

    g_autoptr(GArray) walls = times_new();
    for (size_t i = 0; i < runs.count; i++)
        times_add(walls, runs.at[i] + zone_period_at(zone, runs.at[i]).offset);
    times_sort(walls);

    double gain = 0;
    Seconds span = times_last(runs) - runs.at[0];
    for (size_t i = 0; i < G_N_ELEMENTS(cycles); i++)
        if (cycles[i] == DAY || span / cycles[i] < 3 * (int64_t)runs.count)
            try_cycle((Rhythm){zone, cycles[i]}, runs, times_of(walls), rhythm, &gain);
    if (span > 60 * DAY && span / DAY > (int64_t)runs.count)
        try_cycle((Rhythm){zone, DAY, .monthly = true}, runs, times_of(walls), rhythm, &gain);
    return gain;
}
