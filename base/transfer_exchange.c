#include "base/transfer_exchange.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/url.h"

#define PROTOCOLS "http,https,sftp,smtp,smtps"
#define USER_AGENT "noshow/" NOSHOW_VERSION
/* Fifty replies at their own limit would not fit in a small machine. Once the others hold this
 * much, no reply may grow large; the loop asks for it again later. */
constexpr int64_t MAX_HELD = 128 * MEGABYTE;
constexpr int64_t LARGE_REPLY = MEGABYTE / 2;
constexpr int KEPT_BUFFER = 65536;
constexpr int KEPT_HEADERS = 65536;

typedef enum {
    BODY_FITS,
    BODY_TOO_LARGE,
    BODY_CROWDED_OUT,
} BodyFate;

struct Exchange {
    CURL *handle;
    size_t *held;
    const Request *request;
    struct curl_slist *headers, *recipients;
    size_t uploaded;

    GString *body;
    BodyFate fate;
    bool is_assured;
    GString *reply_headers; /* as in Reply */
    char *date_text;        /* the last Date header, and its time */
    Time date;
    char *error;
    char detail[CURL_ERROR_SIZE];
};

static bool has_scheme(const char *url, const char *scheme)
{
    return g_ascii_strncasecmp(url, scheme, strlen(scheme)) == 0;
}

bool url_is_http(const char *url)
{
    return has_scheme(url, "https:") || has_scheme(url, "http:");
}

Exchange *exchange_new(size_t *held)
{
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){
        .handle = curl_easy_init(),
        .held = held,
        .body = g_string_new(nullptr),
        .reply_headers = g_string_new(nullptr),
    };
    return exchange;
}

void exchange_free(Exchange *exchange)
{
    exchange_reset(exchange);
    curl_easy_cleanup(exchange->handle);
    g_string_free(exchange->body, TRUE);
    g_string_free(exchange->reply_headers, TRUE);
    g_free(exchange->date_text);
    g_free(exchange);
}

void exchange_reset(Exchange *exchange)
{
    curl_easy_reset(exchange->handle);
    g_clear_pointer(&exchange->headers, curl_slist_free_all);
    g_clear_pointer(&exchange->recipients, curl_slist_free_all);
    g_clear_pointer(&exchange->error, g_free);
    g_string_truncate(exchange->reply_headers, 0);
    *exchange->held -= exchange->body->len;
    if (exchange->body->allocated_len > KEPT_BUFFER) {
        g_string_free(exchange->body, TRUE);
        exchange->body = g_string_new(nullptr);
    }
    g_string_truncate(exchange->body, 0);
    exchange->fate = BODY_FITS;
    exchange->uploaded = 0;
    exchange->detail[0] = '\0';
}

static size_t max_size(const Exchange *exchange)
{
    return exchange->request->max_size ? exchange->request->max_size : MEGABYTE;
}

static uint64_t stated_size(const Exchange *exchange)
{
    curl_off_t size = 0;
    curl_easy_getinfo(exchange->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
    return MAX(size, 0);
}

/* Sizes are counted here because CURLOPT_MAXFILESIZE misses chunked and compressed bodies. */
static size_t on_body(char *bytes, size_t unit, size_t count, void *context)
{
    Exchange *exchange = context;
    size_t size = unit * count, total = exchange->body->len + size;
    if (MAX(total, stated_size(exchange)) > max_size(exchange))
        exchange->fate = BODY_TOO_LARGE;
    else if (total > LARGE_REPLY && !exchange->is_assured &&
             *exchange->held - exchange->body->len > MAX_HELD)
        exchange->fate = BODY_CROWDED_OUT;
    if (exchange->fate != BODY_FITS)
        return 0;
    g_string_append_len(exchange->body, bytes, (gssize)size);
    *exchange->held += size;
    return size;
}

const char *reply_header(const Reply *reply, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = reply->headers; line && *line; line += strlen(line) + 1)
        if (g_ascii_strncasecmp(line, name, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " \t");
    return nullptr;
}

static Time http_time(const char *text)
{
    Time time = text ? curl_getdate(text, nullptr) : TIME_NONE;
    return MAX(time, TIME_NONE);
}

/* The replies of one second share their Date, which libcurl is slow to parse. */
static Time reply_date(Exchange *exchange, const char *text)
{
    if (g_strcmp0(text, exchange->date_text) != 0) {
        g_free(exchange->date_text);
        exchange->date_text = g_strdup(text);
        exchange->date = http_time(text);
    }
    return exchange->date;
}

static size_t on_header(char *line, size_t unit, size_t count, void *context)
{
    GString *headers = ((Exchange *)context)->reply_headers;
    size_t size = unit * count, length = strnlen(line, size);
    while (length && g_ascii_isspace(line[length - 1]))
        length--;
    if (length > 5 && memcmp(line, "HTTP/", 5) == 0)
        g_string_truncate(headers, 0); /* those of a proxy, or of an interim reply */
    else if (length && headers->len + length < KEPT_HEADERS)
        g_string_append_c(g_string_append_len(headers, line, (gssize)length), '\0');
    return size;
}

static size_t on_upload(char *buffer, size_t unit, size_t count, void *context)
{
    Exchange *exchange = context;
    size_t size;
    const char *bytes = g_bytes_get_data(exchange->request->body, &size);
    size = MIN(size - exchange->uploaded, unit * count);
    if (size)
        memcpy(buffer, bytes + exchange->uploaded, size);
    exchange->uploaded += size;
    return size;
}

/* Refuses a line that would smuggle in another. */
static bool add_lines(struct curl_slist **list, const char *const *lines)
{
    for (; lines && *lines; lines++) {
        if (strpbrk(*lines, "\r\n"))
            return false;
        *list = curl_slist_append(*list, *lines);
    }
    return true;
}

static const char *prepare_http(Exchange *exchange)
{
    CURL *handle = exchange->handle;
    const Request *request = exchange->request;
    const Access *access = &request->access;
    g_autofree char *bearer =
        access->token ? g_strconcat("Authorization: Bearer ", access->token, nullptr) : nullptr;
    g_autofree char *range =
        request->offset ? g_strdup_printf("Range: bytes=%" PRIu64 "-", request->offset) : nullptr;
    const char *own[] = {request->body ? "Expect:" : range, nullptr};
    if (!add_lines(&exchange->headers, own) || !add_lines(&exchange->headers, request->headers) ||
        !add_lines(&exchange->headers, access->headers) ||
        !add_lines(&exchange->headers, (const char *[]){bearer, nullptr}))
        return "a token or header has a line break in it";

    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, exchange->headers);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, USER_AGENT);
    /* A range of a compressed reply would count compressed bytes. */
    curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, request->offset ? "identity" : "gzip");
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->http_1_1)
        curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    if (request->body) {
        size_t size;
        const char *bytes = g_bytes_get_data(request->body, &size);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, size ? bytes : "");
    }
    return nullptr;
}

static const char *prepare_sftp(Exchange *exchange)
{
    CURL *handle = exchange->handle;
    const Request *request = exchange->request;
    const Access *access = &request->access;
    g_autofree char *usual_hosts = g_build_filename(g_get_home_dir(), ".ssh/known_hosts", nullptr);
    g_autofree char *usual_key = g_build_filename(g_get_home_dir(), ".ssh/id_ed25519", nullptr);
    if (access->key_file && eaccess(access->key_file, R_OK) != 0)
        return "key_file is absent, or this user may not read it";

    /* Without this option libcurl would accept any host key. */
    if (curl_easy_setopt(handle, CURLOPT_SSH_KNOWNHOSTS,
                         access->known_hosts ? access->known_hosts : usual_hosts) != CURLE_OK)
        return "this libcurl was built without sftp";
    curl_easy_setopt(handle, CURLOPT_SSH_PRIVATE_KEYFILE,
                     access->key_file ? access->key_file : usual_key);
    curl_easy_setopt(handle, CURLOPT_KEYPASSWD, access->password);
    bool is_folder = g_str_has_suffix(request->url, "/");
    curl_easy_setopt(handle, is_folder ? CURLOPT_DIRLISTONLY : CURLOPT_FILETIME, 1L);
    curl_easy_setopt(handle, CURLOPT_NOBODY, (long)request->without_body);
    curl_easy_setopt(handle, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)request->offset);

    if (!access->user && !url_has_login(request->url))
        curl_easy_setopt(handle, CURLOPT_USERNAME, g_get_user_name());
    return nullptr;
}

static const char *prepare_smtp(Exchange *exchange)
{
    CURL *handle = exchange->handle;
    const Request *request = exchange->request;
    if (!request->body || !request->mail_to)
        return "an smtp URL can only be sent mail";
    if (!add_lines(&exchange->recipients, request->mail_to) ||
        (request->mail_from && strpbrk(request->mail_from, "\r\n")))
        return "an address has a line break in it";

    curl_easy_setopt(handle, CURLOPT_MAIL_FROM, request->mail_from);
    curl_easy_setopt(handle, CURLOPT_MAIL_RCPT, exchange->recipients);
    curl_easy_setopt(handle, CURLOPT_MAIL_RCPT_ALLLOWFAILS, (long)request->skips_refused);
    curl_easy_setopt(handle, CURLOPT_USE_SSL,
                     (long)(request->require_tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
    curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, on_upload);
    curl_easy_setopt(handle, CURLOPT_READDATA, exchange);
    /* A kept connection would be closed later, waiting for the reply to QUIT with no deadline. */
    curl_easy_setopt(handle, CURLOPT_FORBID_REUSE, 1L);
    return nullptr;
}

/* With both a bundle and a folder of authorities, as on Debian, libcurl parses the whole bundle
 * for every connection. A bundle alone is cached, and of a folder only the issuer is read. */
static void prepare_trust(CURL *handle, const Access *access)
{
    static const curl_version_info_data *built;
    if (!built)
        built = curl_version_info(CURLVERSION_NOW);
    if (access->ca_file) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, access->ca_file);
        curl_easy_setopt(handle, CURLOPT_CAPATH, (char *)nullptr);
    } else if (built->capath) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, (char *)nullptr);
    }
}

CURL *exchange_prepare(Exchange *exchange, const Request *request, int64_t time_left,
                       bool is_assured, const char **refusal)
{
    CURL *handle = exchange->handle;
    exchange->request = request;
    exchange->is_assured = is_assured;
    curl_easy_setopt(handle, CURLOPT_URL, request->url);
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L); /* never wait for a hung DNS look-up */
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, exchange->detail);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_USERNAME, request->access.user);
    curl_easy_setopt(handle, CURLOPT_PASSWORD, request->access.password);
    prepare_trust(handle, &request->access);

    /* The loop times transfers itself, but sftp and SMTP block inside libcurl as they end. */
    if (!url_is_http(request->url)) {
        curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)(time_left / 1000 + 1));
        curl_easy_setopt(handle, CURLOPT_SERVER_RESPONSE_TIMEOUT,
                         (long)(time_left / G_USEC_PER_SEC + 1));
    }

    /* libcurl follows no redirect, so these are the only protocols that it ever speaks. */
    if (url_is_http(request->url))
        *refusal = prepare_http(exchange);
    else if (has_scheme(request->url, "sftp://"))
        *refusal = prepare_sftp(exchange);
    else if (has_scheme(request->url, "smtp://") || has_scheme(request->url, "smtps://"))
        *refusal = prepare_smtp(exchange);
    else
        *refusal = "the URL's scheme is none of " PROTOCOLS;
    return *refusal ? nullptr : handle;
}

/* libcurl's own words, where they are kept, name the host but never the rest of the URL. */
static char *describe(const Exchange *exchange, CURLcode result)
{
    const char *detail = *exchange->detail ? exchange->detail : curl_easy_strerror(result);
    bool sftp = has_scheme(exchange->request->url, "sftp:");
    long system_error = 0;
    if (exchange->fate == BODY_TOO_LARGE) {
        g_autofree char *limit = g_format_size_full(max_size(exchange), G_FORMAT_SIZE_IEC_UNITS);
        return g_strdup_printf("the reply is larger than the limit of %s (max_size)", limit);
    }

    switch (result) {
    case CURLE_COULDNT_CONNECT:
        curl_easy_getinfo(exchange->handle, CURLINFO_OS_ERRNO, &system_error);
        return g_strdup_printf("cannot connect: %s",
                               system_error ? g_strerror((int)system_error) : detail);
    case CURLE_OPERATION_TIMEDOUT:
        return g_strdup("timed out");
    case CURLE_GOT_NOTHING:
        return g_strdup("the server hung up without a reply");
    case CURLE_PARTIAL_FILE:
        return g_strdup("the reply was cut off");
    case CURLE_URL_MALFORMAT:
        return g_strdup("the URL is malformed; write a space as %20");
    case CURLE_PEER_FAILED_VERIFICATION:
        if (sftp)
            return g_strdup("the host key is not the one in known_hosts, or that has none for it");
        return g_strdup_printf("%s%s", detail,
                               strstr(detail, "issuer") || strstr(detail, "self")
                                   ? "; for a private authority, set ca_file"
                                   : "");
    case CURLE_SSL_CACERT_BADFILE:
        return g_strdup("ca_file cannot be read as PEM certificates");
    case CURLE_LOGIN_DENIED:
        return g_strdup(sftp ? "login refused; check user and key_file (use an ed25519 key)"
                             : "login refused; check user and password");
    case CURLE_USE_SSL_FAILED:
        return g_strdup("the server does not offer TLS (STARTTLS)");
    case CURLE_REMOTE_FILE_NOT_FOUND:
        return g_strdup("no such file or folder");
    default:
        return g_strdup(detail);
    }
}

bool exchange_was_crowded_out(const Exchange *exchange)
{
    return exchange->fate == BODY_CROWDED_OUT;
}

Reply exchange_reply(Exchange *exchange, CURLcode result)
{
    Reply reply = {
        .body = exchange->body->str,
        .size = exchange->body->len,
        .url = exchange->request->url,
        .headers = exchange->reply_headers->str,
        .absent = result == CURLE_REMOTE_FILE_NOT_FOUND,
        .denied = result == CURLE_REMOTE_ACCESS_DENIED,
        .past_end = result == CURLE_BAD_DOWNLOAD_RESUME,
        .stated_size = stated_size(exchange),
        .too_large = exchange->fate == BODY_TOO_LARGE,
    };
    curl_off_t retry_after = 0, file_time = -1;
    const char *age = reply_header(&reply, "Age");
    curl_easy_getinfo(exchange->handle, CURLINFO_RESPONSE_CODE, &reply.status);
    curl_easy_getinfo(exchange->handle, CURLINFO_RETRY_AFTER, &retry_after);
    reply.date = reply_date(exchange, reply_header(&reply, "Date"));
    curl_easy_getinfo(exchange->handle, CURLINFO_FILETIME_T, &file_time);
    reply.modified = file_time > 0 ? file_time : http_time(reply_header(&reply, "Last-Modified"));
    reply.age = age ? CLAMP(g_ascii_strtoll(age, nullptr, 10), 0, G_MAXINT32) : 0;
    reply.retry_after = CLAMP(retry_after, 0, G_MAXINT32);
    if (result != CURLE_OK)
        reply.error = exchange->error = describe(exchange, result);
    return reply;
}

const char *exchange_redirect(const Exchange *exchange)
{
    char *url = nullptr;
    curl_easy_getinfo(exchange->handle, CURLINFO_REDIRECT_URL, &url);
    return url;
}
