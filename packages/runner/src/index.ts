export { runnerOperations } from "./operations/table.ts";
