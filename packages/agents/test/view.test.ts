import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFile } from "../../../test/support/agents/index.ts";
import { IS_WINDOWS } from "../../../test/support/needs.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { isInside } from "../src/sandbox/paths.ts";
import { homeFolders, isHidden, viewOf } from "../src/sandbox/view.ts";

/** Which of `files` a sandbox can read. `~` in a variable is the home folder. */
function readable(files, variables) {
  const home = scratchFolder();
  for (const path of files) writeFile(join(home, path), /rc$|\.xml$/.test(path) ? "password=hunter2" : "");
  const env = Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, value.replaceAll("~", home)]));
  const view = viewOf({ HOME: home, ...env }, { folder: scratchFolder() });
  return files.filter((path) => !isHidden(view, join(home, path)) && !isInside(join(home, path), ...view.denied));
}

test.skipIf(IS_WINDOWS).each([
  ["Volta", { PATH: "~/.volta/bin" }, ".volta/bin/node .volta/tools/image/node/22/bin/node", ".npmrc"],
  [
    "asdf",
    { PATH: "~/.asdf/shims" },
    ".asdf/shims/ruby .asdf/installs/ruby/3/bin/ruby .tool-versions",
    ".gem/credentials",
  ],
  ["pnpm", { PNPM_HOME: "~/pn" }, "pn/global/5/x .local/share/pnpm/store/x .cache/node/corepack/x", ".config/pnpm/rc"],
  [
    "pip --user",
    { PATH: "~/.local/bin" },
    ".local/bin/x .local/lib/python3/x.py",
    ".local/share/notes/x .local/state/x",
  ],
  ["a moved Cargo", { CARGO_HOME: "~/c", PATH: "~/c/bin" }, "c/bin/cargo c/registry/x .rustup/x", "c/credentials.toml"],
  ["Maven", {}, ".m2/repository/x .m2/wrapper/x", ".m2/settings.xml .m2/settings-security.xml"],
  ["a moved Gradle", { GRADLE_USER_HOME: "~/g" }, "g/caches/x g/wrapper/x g/gradle.properties", "g/init.d/x"],
  ["Go", { PATH: "~/sdk/go/bin:~/go/bin" }, "sdk/go/bin/go sdk/go/pkg/tool/x sdk/go/src/x go/bin/x", "go/src/x sdk/x"],
  ["a project's scripts", { PATH: "~/other/bin" }, "other/bin/x", "other/src/x other/.env other/bin/deploy.pem"],
  ["variables that name the home folder", { PATH: "~:~/..:.:", JAVA_HOME: "~", NVM_DIR: "/" }, ".nvm/x", "notes.txt"],
])("with %s, only what the tools need is in sight", (_name, variables, shown, hidden) => {
  expect(readable(`${shown} ${hidden}`.split(" "), variables)).toEqual(shown.split(" "));
});

test.skipIf(IS_WINDOWS)("a link that loops is passed over, and a home at the system's root is not hidden", () => {
  const home = scratchFolder();
  symlinkSync(".nvm", join(home, ".nvm"));
  expect(viewOf({ HOME: home, PATH: `${home}/.nvm/bin` }, { folder: scratchFolder() }).hidden).toContain(home);
  expect(homeFolders({ HOME: "/" })).not.toContain("/");
});
