export { runnerOperations } from "./operations.ts";
