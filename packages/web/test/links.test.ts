import { stripVTControlCharacters } from "node:util";
import decodeQR from "qr/decode.js";
import { expect, test } from "vitest";
import { runInTerminal } from "../../../test/support/agents/terminal.ts";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { PROGRAM } from "../../../test/support/cli.ts";
import { audit, eventually, openBoard, person, share } from "./support.ts";

const APP = "http://localhost:4173/";
const asBrowser = { asBrowser: true, wait: true };

/** Reads the QR code that a dark terminal shows, as a camera would. */
function scan(text) {
  const lines = stripVTControlCharacters(text).match(/^[█▀▄ ]{21,}(?=\r?$)/gm);
  const rows = lines.flatMap((line) => ["▄ ", "▀ "].map((dark) => [...line].map((cell) => dark.includes(cell))));
  const fourTimes = (items) => items.flatMap((item) => Array(4).fill(item));
  const pixels = fourTimes(rows.map(fourTimes));
  const data = Uint8Array.from(pixels.flat().flatMap((isDark) => (isDark ? [0, 0, 0, 255] : [255, 255, 255, 255])));
  return decodeQR({ width: pixels[0].length, height: pixels.length, data });
}

test("the CLI prints a link with its QR code and host, and asks once whether to trust a paired browser", async () => {
  const [alice, phone] = [await person(), await person()];
  await share(alice);
  expect(await alice.text(["projects", "invite"])).not.toContain("link");
  expect(await alice.text(["projects", "settings", "--app-url", APP])).toContain(APP);
  const printed = await alice.text(["projects", "invite"]);
  const [link] = /http\S+#oml1_\S+/.exec(printed);
  expect(printed).toMatch(/join omi1_.*Whoever runs localhost:4173 can then read the project/s);
  expect(scan(printed)).toBe(link);
  expect((await phone.error(["projects", "join", link])).message).toContain("a link for a browser");

  const env = { ...alice.env, PATH: process.env.PATH };
  const terminal = runInTerminal(process.execPath, [PROGRAM, "devices", "pair"], { env, cwd: alice.cwd });
  await terminal.waitFor("Waiting for it");
  await phone.client.login(/http\S+#omb1_\S+/.exec(terminal.output())[0], { name: "phone", ...asBrowser });
  await terminal.waitFor("Trust phone on this computer?");
  terminal.type("n\r");
  expect(await terminal.exited).toBe(0);
  expect((await alice.client.inbox()).items.map(({ kind }) => kind)).not.toContain("new_browser");
  expect(await alice.text(["devices", "list"])).toMatch(/BROWSER FOR.*phone +\w+ +default/s);
  expect(await alice.text(["projects", "members"])).toMatch(/BROWSERS.*owner +2 +1/s);
});

test.skipIf(lacksChromium())("the board sets the address, invites, gives a seat over and pairs", async () => {
  const [alice, lost, found, phone] = [await person(), await person(), await person(), await person()];
  await share(alice);
  for (const name of ["diary", "notes"]) await alice.client.projects.create(name);
  const board = await openBoard(alice, "project/settings");
  const link = () => board.page.getByRole("textbox", { name: "The link" }).inputValue();
  const devices = async () => (await alice.client.devices.list()).devices;

  await board.click("Change the app's address");
  await board.page.getByLabel("Address", { exact: true }).fill(APP);
  await board.click("Save");
  await board.page.getByRole("link", { name: "Members" }).click();
  await board.click("Invite");
  await board.choose("Member");
  await board.page.getByRole("img", { name: "QR code of the link" }).waitFor();
  await audit(board, "link");
  await lost.client.projects.join(await link(), { name: "Sam", ...asBrowser });
  await board.sees("1 browser");
  await board.click("New browser for Sam");
  await found.client.projects.join(await link(), { name: "Anyone", ...asBrowser });
  const { account_id } = await found.client.whoami();
  expect((await alice.client.projects.members()).members.slice(1)).toMatchObject([{ name: "Sam", account_id }]);

  await board.page.getByRole("link", { name: "Devices" }).click();
  await board.click("Add a device");
  await board.sees("Whoever runs localhost:4173 can read what you tick");
  await board.page.getByRole("checkbox", { name: /notes/ }).check();
  await board.click("Continue");
  await phone.client.login(await link(), { name: "phone", ...asBrowser });
  await board.click("Do not trust");
  await board.sees("A browser, with default, notes");
  await board.click("More projects for phone");
  await board.page.getByRole("checkbox", { name: /diary/ }).check();
  await board.click("Save");
  await eventually(devices).toMatchObject([{ browser: false }, { projects: ["default", "notes", "diary"] }]);
});
