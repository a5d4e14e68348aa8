// This computer's environment, processes and files.

export {
  computerOf,
  currentThread,
  type Environment,
  homeOf,
  outsideAnyThread,
  secretNames,
} from "./system/environment.ts";
export { applyChanges, planChange } from "./system/file-changes.ts";
export { PrivateFolder } from "./system/private-folder.ts";
export { isAlive, isRunning, markOf, type ProcessMark } from "./system/process-mark.ts";
export { ProcessTree } from "./system/process-tree.ts";
export { shellWord } from "./system/shell-word.ts";
export { isTemporaryName, registerTemporaryPaths, TemporaryPath } from "./system/temporary-path.ts";
