#include "notifiers/notifier.h"

/* Each is defined by its file under channels/. */
extern const NotifierKind alertmanager_kind, command_kind, discord_kind, email_kind,
    googlechat_kind, gotify_kind, matrix_kind, mattermost_kind, ntfy_kind, pagerduty_kind,
    pushover_kind, rocketchat_kind, slack_kind, teams_kind, telegram_kind, webhook_kind;

const NotifierKind *const notifier_kinds[] = {
    &alertmanager_kind, &command_kind,    &discord_kind,    &email_kind, &googlechat_kind,
    &gotify_kind,       &matrix_kind,     &mattermost_kind, &ntfy_kind,  &pagerduty_kind,
    &pushover_kind,     &rocketchat_kind, &slack_kind,      &teams_kind, &telegram_kind,
    &webhook_kind,      nullptr,
};
