import { keepRoutesInFragment } from "@openmates/web/app/data/route.ts";
import { render } from "preact";
import { keepForOffline } from "./device/installing.ts";
import { offerPush } from "./push.ts";
import { Root } from "./root.tsx";
import { connectToWorker } from "./worker.ts";

connectToWorker();
keepRoutesInFragment();
offerPush();
render(<Root />, document.body);
// If this fails, the app still works with the network, and the next start tries again.
keepForOffline().catch(() => {});
