/* The least that a program on noshow's libraries can spend on state files: it fetches each URL of a
 * list, parses the reply, and stores two fields of it in one durable transaction.
 *
 *     floor LIST DATABASE [CA_FILE]
 */
#include <curl/curl.h>
#include <err.h>
#include <jansson.h>
#include <sqlite3.h>
#include <string.h>

constexpr int AT_ONCE = 4;

typedef struct {
    CURL *handle;
    char url[1024], body[4096];
    size_t size;
} Fetch;

static size_t on_body(char *bytes, size_t unit, size_t count, void *context)
{
    Fetch *fetch = context;
    size_t size = unit * count;
    if (size > sizeof fetch->body - fetch->size)
        return 0;
    memcpy(fetch->body + fetch->size, bytes, size);
    fetch->size += size;
    return size;
}

static void prepare(Fetch *fetch, const char *ca_file)
{
    fetch->handle = curl_easy_init();
    curl_easy_setopt(fetch->handle, CURLOPT_PRIVATE, fetch);
    curl_easy_setopt(fetch->handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(fetch->handle, CURLOPT_WRITEDATA, fetch);
    curl_easy_setopt(fetch->handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(fetch->handle, CURLOPT_CAINFO, ca_file);
    curl_easy_setopt(fetch->handle, CURLOPT_CAPATH, (char *)nullptr);
}

static bool start_next(CURLM *multi, Fetch *fetch, FILE *list)
{
    if (feof(list) || ferror(list) || !fgets(fetch->url, sizeof fetch->url, list))
        return false;
    fetch->url[strcspn(fetch->url, "\n")] = '\0';
    fetch->size = 0;
    curl_easy_setopt(fetch->handle, CURLOPT_URL, fetch->url);
    curl_multi_add_handle(multi, fetch->handle);
    return true;
}

static void store(sqlite3_stmt *insert, const Fetch *fetch)
{
    json_t *state = json_loadb(fetch->body, fetch->size, 0, nullptr);
    const char *status, *heartbeat;
    if (json_unpack(state, "{s:s, s:s}", "status", &status, "heartbeat", &heartbeat) != 0)
        errx(1, "%s is no state file", fetch->url);
    sqlite3_bind_text(insert, 1, fetch->url, -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 2, status, -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 3, heartbeat, -1, SQLITE_STATIC);
    if (sqlite3_step(insert) != SQLITE_DONE)
        errx(1, "%s cannot be stored", fetch->url);
    sqlite3_reset(insert);
    json_decref(state);
}

static void fetch_all(FILE *list, const char *ca_file, sqlite3_stmt *insert)
{
    static Fetch fetches[AT_ONCE];
    CURLM *multi = curl_multi_init();
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)AT_ONCE);
    int active = 0, count;
    for (int i = 0; i < AT_ONCE; i++) {
        prepare(&fetches[i], ca_file);
        active += start_next(multi, &fetches[i], list);
    }
    while (active) {
        curl_multi_perform(multi, &count);
        CURLMsg *message = curl_multi_info_read(multi, &count);
        if (!message)
            curl_multi_poll(multi, nullptr, 0, 1000, nullptr);
        for (; message; message = curl_multi_info_read(multi, &count)) {
            char *done;
            curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &done);
            Fetch *fetch = (Fetch *)done;
            if (message->data.result != CURLE_OK)
                errx(1, "%s: %s", fetch->url, curl_easy_strerror(message->data.result));
            curl_multi_remove_handle(multi, fetch->handle);
            store(insert, fetch);
            active -= !start_next(multi, fetch, list);
        }
    }
}

static void execute(sqlite3 *database, const char *statements)
{
    if (sqlite3_exec(database, statements, nullptr, nullptr, nullptr) != SQLITE_OK)
        errx(1, "%s", sqlite3_errmsg(database));
}

int main(int argc, char **argv)
{
    FILE *list = argc >= 3 ? fopen(argv[1], "r") : nullptr;
    if (!list)
        errx(2, "usage: floor LIST DATABASE [CA_FILE]");
    sqlite3 *database;
    sqlite3_stmt *insert;
    sqlite3_open(argv[2], &database);
    execute(database, "PRAGMA synchronous = EXTRA; BEGIN;"
                      "CREATE TABLE IF NOT EXISTS states (url PRIMARY KEY, status, heartbeat)"
                      " WITHOUT ROWID");
    sqlite3_prepare_v2(database, "REPLACE INTO states VALUES (?, ?, ?)", -1, &insert, nullptr);
    fetch_all(list, argv[3], insert);
    printf("%d\n", sqlite3_total_changes(database));
    execute(database, "COMMIT");
    sqlite3_finalize(insert);
    sqlite3_close(database);
    return fclose(list);
}
