import { keepRoutesInFragment } from "@openmates/web/app/data/route.ts";
import { preloadScreen } from "@openmates/web/app/shell/app.tsx";
import { render } from "preact";
import { confirmSignOut } from "./device/confirm-sign-out.tsx";
import { keepForOffline } from "./device/installing.ts";
import { followSignOuts, signingOut } from "./device/signing-out.ts";
import { connectToWorker, startError } from "./device/worker.ts";
import { followLinks, goTo } from "./joining/step.ts";
import { offerPush } from "./push.ts";
import { Root } from "./root.tsx";

connectToWorker({ join: () => goTo({ at: "choose" }), signOut: confirmSignOut });
try {
  followLinks();
  followSignOuts();
} catch {
  startError.value = new Error("This browser lets the site store nothing. Allow that in its settings, and reload.");
}
// Not every host can send the header that forbids this.
if (window.top !== window) startError.value = new Error("The app does not run inside another page.");
keepRoutesInFragment();
preloadScreen();
offerPush();
render(<Root />, document.body);
// If this fails, the app still works with the network, and the next start tries again.
if (!signingOut.value) keepForOffline().catch(() => {});
