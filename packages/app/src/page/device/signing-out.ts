import { signal } from "@preact/signals";
import { deleteDB } from "idb";
import { cachePrefix } from "../../shared/versions.ts";
import { BASE } from "./installing.ts";
import { callWorker, stopWorker } from "./worker.ts";

/** Set from the tap until all is erased. The other tabs hear of it, and the next start finishes what was cut short. */
const UNDER_WAY = "signing-out";
const JOINED = "joined";
const DATABASE = "openmates";

/** `stillListed` if the relay could not be told. */
export const signingOut = signal<{ done: boolean; stillListed?: boolean; error?: Error }>();

/** Whether this browser has been in a project. It can outlast the database, which browsers drop first. */
export const hadJoined = (): boolean => localStorage.getItem(JOINED) !== null;
export const noteJoined = (): void => localStorage.setItem(JOINED, "true");

async function dropServiceWorker(): Promise<void> {
  const registration = await navigator.serviceWorker?.getRegistration(BASE);
  if (registration?.scope !== BASE) return;
  // They show the titles of tasks.
  for (const notification of (await registration.getNotifications?.()) ?? []) notification.close();
  // If the push service is out of reach, the subscription still ends with the registration.
  await registration.pushManager
    ?.getSubscription()
    .then((own) => own?.unsubscribe())
    .catch(() => {});
  await registration.unregister();
}

async function erase(): Promise<void> {
  await dropServiceWorker();
  await deleteDB(DATABASE);
  for (const name of await caches.keys()) if (name.startsWith(cachePrefix(BASE))) await caches.delete(name);
  await navigator.clearAppBadge?.().catch(() => {});
  localStorage.clear();
}

function leaveBoard(): void {
  signingOut.value = { done: false };
  document.title = "OpenMates";
  history.replaceState(null, "", BASE);
  sessionStorage.clear();
}

/** Removes this device where it can, and erases all that the app has stored, whatever that loses. */
export async function signOut(): Promise<void> {
  leaveBoard();
  localStorage.setItem(UNDER_WAY, "true");
  // A damaged copy can tell no relay, and is erased all the same.
  const { stillListed } = await callWorker("app.signOut", {}).catch(() => ({ stillListed: true }));
  stopWorker();
  try {
    await erase();
    signingOut.value = { done: true, stillListed };
  } catch (error) {
    signingOut.value = { done: false, error: error as Error };
  }
}

/** For a relay that hangs, or a tab that began signing out and was closed. */
export function signOutAtOnce(): Promise<void> {
  stopWorker();
  return signOut();
}

export function followSignOuts(): void {
  if (localStorage.getItem(UNDER_WAY)) void signOut();
  addEventListener("storage", ({ key, newValue }) => {
    if (key === UNDER_WAY && newValue && !signingOut.value) {
      stopWorker();
      leaveBoard();
    } else if (key === null && signingOut.value) signingOut.value = { ...signingOut.value, done: true };
  });
  // A page that comes back from the browser's history has heard nothing meanwhile.
  addEventListener("pageshow", ({ persisted }) => persisted && !hadJoined() && location.reload());
}
