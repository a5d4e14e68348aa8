// A push is empty, and says only that it is worth looking. Whatever one might carry is never read.
import { scope } from "./scope.ts";

/** Browsers end a worker after about 30 seconds, and hold it against the site if nothing was shown. */
const PATIENCE_MS = 20_000;
/** The tag of a notification that tells of no item. The next one of any kind takes its place. */
const PLAIN = "plain";
const UNCHECKED = "Something may wait for you. Open the app to see.";

/** The build inlines it. It is set up only when a push comes, and not each time that the worker serves a page. */
const inbox = () => import("./inbox.ts");

let last: Promise<unknown> = Promise.resolve();

async function show(title: string, body: string, tag: string, path = "/"): Promise<void> {
  const isPlain = tag === PLAIN;
  // Without `renotify`, news that replaces an earlier notification of its task would make no sound.
  const options = { body, tag, data: path, icon: "icon-192.png", renotify: !isPlain };
  await scope.registration.showNotification(title, { ...options, silent: isPlain && body !== UNCHECKED });
}

async function onPush(): Promise<void> {
  let hasShown = false;
  // In turn, or two pushes would both tell of the same item.
  const telling = last
    .then(async () =>
      (await inbox()).tellNews(async (...notification) => {
        if (!hasShown) for (const plain of await scope.registration.getNotifications({ tag: PLAIN })) plain.close();
        await show(...notification);
        hasShown = true;
      }),
    )
    .catch(() => false);
  last = telling;
  const isCurrent = await Promise.race([telling, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, false))]);
  if (!hasShown) await show("OpenMates", isCurrent ? "Nothing new waits for you." : UNCHECKED, PLAIN);
}

async function open(path: string): Promise<unknown> {
  const address = `${scope.registration.scope}#${path}`;
  const [tab] = await scope.clients.matchAll({ type: "window" });
  return tab ? Promise.all([tab.focus(), tab.navigate(address)]) : scope.clients.openWindow(address);
}

scope.addEventListener("push", (event) => event.waitUntil(onPush()));
scope.addEventListener("pushsubscriptionchange", (event) =>
  event.waitUntil(inbox().then(({ subscribeAgain }) => subscribeAgain())),
);
scope.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data));
});
