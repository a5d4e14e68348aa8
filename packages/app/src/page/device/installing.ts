import { toasts } from "@openmates/web/app/data/toasts.ts";
import { cacheName } from "../../shared/versions.ts";
import { ownScripts } from "./worker.ts";

/** The folder that the app is served from. */
export const BASE = new URL(".", location.href).href;

/** On iOS and iPadOS, an app on the Home Screen has other storage than the browser that added it. */
export const needsInstallFirst = (): boolean =>
  (navigator as { standalone?: boolean }).standalone === false && navigator.maxTouchPoints > 0;

function offerReload(): void {
  const message = "A new version of the app is ready.";
  const action = { label: "Reload", run: () => location.reload() };
  toasts.value = [...toasts.value.filter((toast) => toast.message !== message), { tone: "good", message, action }];
}

/** Has the service worker keep the app's files. An update never reloads a tab: it only offers to. */
export async function keepForOffline(): Promise<void> {
  const { serviceWorker } = navigator;
  // Some private windows have none, and then the app needs the network to open.
  if (!serviceWorker) return;
  const { content: version } = document.querySelector("meta[name=version]") as HTMLMetaElement;
  // An update keeps this version's files for as long as any tab holds this.
  void navigator.locks.request(cacheName(BASE, version), { mode: "shared" }, () => new Promise(() => {}));
  let wasControlled = !!serviceWorker.controller;
  serviceWorker.addEventListener("controllerchange", () => {
    if (wasControlled && serviceWorker.controller) offerReload();
    wasControlled = true;
  });
  const registration = await serviceWorker.register(ownScripts.createScriptURL("./sw.js"));
  // An installed app may go for weeks with no navigation, which is when a browser looks by itself.
  document.addEventListener("visibilitychange", () => document.hidden || registration.update().catch(() => {}));
}
