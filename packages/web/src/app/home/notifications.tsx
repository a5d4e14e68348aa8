import { signal } from "@preact/signals";
import { Bell, BellOff } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { remember, remembered } from "../data/layout.ts";
import { useQuery } from "../data/query.ts";
import { navigate } from "../data/route.ts";
import { showError } from "../data/toasts.ts";
import { IconButton } from "../ui/parts.tsx";
import { pathOf } from "./inbox-kinds.ts";
import { notificationsFor } from "./inbox-words.ts";

const COOKIE = "openmates-notify";
/** Snoozes end, and work falls due, with no change in any log. */
const LOOK_AGAIN_MS = 30_000;

const isOffered = "Notification" in window;
const isOn = signal(isOffered && remembered(COOKIE) === "on" && Notification.permission === "granted");

async function toggle(): Promise<void> {
  const wanted = !isOn.value;
  isOn.value = wanted && (await Notification.requestPermission()) === "granted";
  remember(COOKIE, isOn.value ? "on" : "off");
  if (wanted && !isOn.value) showError({ message: "This browser does not let the board show notifications." });
}

let openOwnSettings: (() => unknown) | undefined;

/** The app is told by push, which also works while it is closed. Call this before anything is drawn. */
export function replaceNotificationSwitch(open: () => unknown): void {
  openOwnSettings = open;
}

export function NotificationSwitch(): JSX.Element | null {
  if (openOwnSettings) return <IconButton icon={Bell} label="Notifications" onClick={openOwnSettings} />;
  const label = `Turn desktop notifications ${isOn.value ? "off" : "on"}`;
  return isOffered ? <IconButton icon={isOn.value ? Bell : BellOff} label={label} onClick={toggle} /> : null;
}

/** Tells of each item that comes while the board is open. Tabs show one between them, by its tag. */
export function useNotifications(): void {
  const { data } = useQuery("inbox", isOn.value && !openOwnSettings ? { project: undefined } : null, {
    lazy: true,
    every: LOOK_AGAIN_MS,
  });
  const seen = useRef<Set<string>>(undefined);
  useEffect(() => {
    const before = seen.current;
    seen.current = data && new Set(data.items.map(({ item_id }) => item_id));
    const fresh = before ? (data?.items.filter(({ item_id, unread }) => unread && !before.has(item_id)) ?? []) : [];
    for (const { title, body, tag, item } of notificationsFor(fresh)) {
      new Notification(title, { body, tag: item?.item_id ?? tag }).onclick = () => {
        window.focus();
        navigate(item ? pathOf(item) : "/");
      };
    }
  }, [data]);
}
