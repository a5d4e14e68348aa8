// What `import … from "openmates-tasks"` gives. The build adds each type that these show, so programs depend on the
// names of those too.
export type { BridgeInfo } from "@openmates/bridges";
export { type Caller, hasCode, OpenMatesError, type TaskDetails as TaskInContext } from "@openmates/sdk";
export { type Client, openClient } from "./client.ts";
