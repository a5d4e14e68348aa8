import { activeProjects } from "@openmates/web/app/data/projects.ts";
import { showError } from "@openmates/web/app/data/toasts.ts";
import { replaceNotificationSwitch } from "@openmates/web/app/home/notifications.tsx";
import { computed } from "@preact/signals";

/** Lets the first screen have the worker to itself. */
const RENEW_AFTER_MS = 2000;

const projectIds = computed(() => activeProjects.value.map(({ project_id }) => project_id).join());

/** Puts push behind the inbox's bell, and keeps it going for projects that come, go or move. */
export function offerPush(): void {
  replaceNotificationSwitch(() => import("./push-dialog.tsx").then(({ showPush }) => showPush(), showError));
  projectIds.subscribe((ids) => {
    if (!ids || !("Notification" in window) || Notification.permission !== "granted") return;
    // The dialog tries again, and says what is wrong.
    setTimeout(() => import("./push-control.ts").then(({ renewPush }) => renewPush()).catch(() => {}), RENEW_AFTER_MS);
  });
}
