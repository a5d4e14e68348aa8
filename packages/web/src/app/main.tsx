import { render } from "preact";
import { connectToLoopback } from "./data/loopback.ts";
import { App } from "./shell/app.tsx";

connectToLoopback();
render(<App />, document.body);
