// The built-in assistant. It loads the AI SDK.

export { converse } from "./assistant/converse.ts";
