import { endpointFor } from "../shared/push-manager.ts";
import type { PushStatus } from "../worker/push.ts";
import { needsInstallFirst } from "./device/installing.ts";
import { callWorker } from "./device/worker.ts";

/** Why this browser cannot be woken, if it cannot. */
export function obstacle(): string | undefined {
  if (needsInstallFirst())
    return "On an iPhone or iPad, only an installed app gets notifications. Tap Share and Add to Home Screen, open the app from there, and join again.";
  if (!navigator.serviceWorker || !("PushManager" in window) || !("Notification" in window))
    return "This browser cannot be sent notifications. A private window often cannot.";
  if (Notification.permission === "denied")
    return "Notifications are blocked for this app. Allow them in the settings of your browser or phone, and come back here.";
}

async function endpoint({ publicKey }: PushStatus): Promise<string> {
  const registration = await navigator.serviceWorker.getRegistration();
  if (!registration?.active) throw new Error("The app is still being stored in this browser. Try again in a moment.");
  return endpointFor(registration, publicKey).catch((error) => {
    throw new Error(`This browser's push service is turned off or out of reach. ${error.message}`);
  });
}

/** Tells the relays again where this browser is, if push is on. */
export async function renewPush(): Promise<PushStatus> {
  const status = await callWorker("app.push.status", {});
  if (obstacle() || Notification.permission !== "granted") return { ...status, on: false };
  return callWorker("app.push.set", { endpoint: status.on ? await endpoint(status) : undefined });
}

/** Call it straight from a tap, or Safari does not ask. */
export async function turnOn(status: PushStatus): Promise<PushStatus> {
  if ((await Notification.requestPermission()) !== "granted") return { ...status };
  return callWorker("app.push.set", { on: true, endpoint: await endpoint(status) });
}

/** The browser comes first, so that pushes stop even if no relay can be reached. */
export async function turnOff(): Promise<PushStatus> {
  const registration = await navigator.serviceWorker.getRegistration();
  await (await registration?.pushManager.getSubscription())?.unsubscribe();
  return callWorker("app.push.set", { on: false });
}

export async function setForProject(status: PushStatus, only: string, on: boolean): Promise<PushStatus> {
  return callWorker("app.push.set", { on, only, endpoint: await endpoint(status) });
}
