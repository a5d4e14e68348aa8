import { join } from "node:path";
import { writeFile } from "./agents/index.ts";

/** Makes `origin` name a host, as a forge's program wants. In place of ssh, git gets a script that serves the bare remote. */
export function hostRemote({ root, git, bare }, address: string) {
  writeFile(join(root, "no-ssh"), `#!/bin/sh\nexec \${2%% *} ${bare}\n`, 0o755);
  git("config", "core.sshCommand", join(root, "no-ssh"));
  git("config", "ssh.variant", "simple");
  git("remote", "set-url", "origin", address);
}

/** Merges one branch of the bare remote into another, as a forge would. */
export function mergeInRemote({ inRemote }, into: string, from: string, { squash = false } = {}) {
  const tree = inRemote("merge-tree", "--write-tree", into, from);
  const parents = ["-p", into, ...(squash ? [] : ["-p", from])];
  inRemote("update-ref", `refs/heads/${into}`, inRemote("commit-tree", ...parents, "-m", "Merge", tree));
}
