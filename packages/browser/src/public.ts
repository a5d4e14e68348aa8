// What `import … from "openmates-tasks/browser"` gives. The build adds each type that these show, so programs depend on
// the names of those too.
export { hasCode, OpenMatesError } from "@openmates/sdk";
export { type Client, openClient } from "./client.ts";
