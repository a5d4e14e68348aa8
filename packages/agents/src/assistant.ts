// The built-in assistant. It loads the AI SDK.
import { holder, takeHold } from "./assistant/hold.ts";
import { work } from "./assistant/work.ts";

export { eraseChats } from "./assistant/chat-store.ts";
export { converse } from "./assistant/converse.ts";
export { tryModel } from "./assistant/trial.ts";

/** The hook through which `tasks.start` runs the assistant. */
export const assistant = { claim: takeHold, holder, work };
