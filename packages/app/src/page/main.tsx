import { keepRoutesInFragment } from "@openmates/web/app/data/route.ts";
import { render } from "preact";
import { Root } from "./root.tsx";
import { connectToWorker } from "./worker.ts";

connectToWorker();
keepRoutesInFragment();
render(<Root />, document.body);
