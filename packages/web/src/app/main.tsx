import { render } from "preact";
import { connect } from "./data/connection.ts";
import { App } from "./shell/app.tsx";

connect();
render(<App />, document.body);
