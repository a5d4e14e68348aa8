// Test code has no types, so importing it from TypeScript would fail the type check.
export { startModelServer } from "../../test/support/agents/model-server.ts";
