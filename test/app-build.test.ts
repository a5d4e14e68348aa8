import { hash } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newUser, ROOT, start, succeeded } from "./support/cli.ts";
import { scratchFolder } from "./support/scratch.ts";

const sha256 = (content) => hash("sha256", content);

/** The app's source at another path. Only the libraries stay where they are, since they are large. */
function otherCheckout() {
  const copy = join(scratchFolder(), "another checkout");
  mkdirSync(copy);
  for (const name of ["packages", "scripts", ...readdirSync(ROOT).filter((own) => own.endsWith(".json"))])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true, verbatimSymlinks: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  return copy;
}

test("app build writes the same bytes as a later build from another checkout", { timeout: 180_000 }, async () => {
  const user = newUser();
  const built = await user.json(["app", "build", "site"]);
  const list = readFileSync(join(built.folder, "openmates-app.sha256"), "utf8");
  expect(built.hash).toBe(sha256(list));
  for (const line of list.trim().split("\n"))
    expect(sha256(readFileSync(join(built.folder, line.slice(66))))).toBe(line.slice(0, 64));

  const script = `
    import { hash } from "node:crypto";
    import { bundleApp } from "./scripts/bundle-app.mjs";
    const files = await bundleApp();
    for (const name of [...files.keys()].sort()) console.log(hash("sha256", files.get(name)) + "  " + name);`;
  const options = { cwd: otherCheckout(), env: { ...user.env, TZ: "Asia/Tokyo" } };
  expect(succeeded(await start(process.execPath, ["--input-type=module", "-e", script], options).done)).toBe(list);

  const page = readFileSync(join(built.folder, "index.html"), "utf8");
  expect(page).toMatch(/Content-Security-Policy" content="default-src 'none'; script-src 'self';/);
  expect(page).not.toMatch(/unsafe-|(src|href)="(?!\.\/)/);
});
