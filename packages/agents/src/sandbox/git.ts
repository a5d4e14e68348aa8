/** A hook may be a file in the work tree, which an agent can rewrite, and git would run it outside any sandbox. */
export const NO_HOOKS = [
  "-c",
  "core.hooksPath=/dev/null",
  "-c",
  "core.fsmonitor=false",
  "-c",
  "submodule.recurse=false",
];
