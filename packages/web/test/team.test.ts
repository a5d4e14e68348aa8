import { execFileSync } from "node:child_process";
import { describe, expect, onTestFinished, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { serveRelay } from "../../../test/support/cli.ts";
import { need } from "../../../test/support/needs.ts";
import { audit, eventually, invite, openBoard, person, serveBoard, share } from "./support.ts";

describe.skipIf(lacksChromium())("a team on the board", () => {
  test("sees each other's changes live, and loses nothing that is being typed", async () => {
    const alice = await person();
    await share(alice);
    const bob = await invite(alice, "Bob");
    await alice.client.tasks.create({ title: "Notes", description: "one\ntwo\nthree\nfour" });
    const [hers, his] = await Promise.all([openBoard(alice, "task/TASK-1"), openBoard(bob, "task/TASK-1")]);
    const editor = ({ page }) => page.getByLabel("The description, in Markdown");
    const comment = hers.page.getByRole("textbox", { name: "Comment" });
    const description = async () => (await bob.client.tasks.show("1")).description;
    async function write(board, text) {
      await board.click("Edit the description");
      await editor(board).fill(text);
    }

    await comment.fill("Half a thought");
    await write(hers, "ONE\ntwo\nthree\nfour");
    await write(his, "one\ntwo\nthree\nFOUR");
    await his.click("Save");
    await hers.sees("has changed since you began");
    expect(await editor(hers).inputValue()).toBe("ONE\ntwo\nthree\nfour");
    await hers.click("Save");
    await his.sees(/ONE.*FOUR/s);

    await write(hers, "hers");
    await bob.client.tasks.edit("1", { description: "his", title: "Renamed" });
    await hers.click("Save");
    await hers.sees("Someone changed the same lines");
    expect(await description()).toBe("his");
    await hers.click("Replace it with mine");
    await eventually(description).toBe("hers");
    expect(await hers.page.getByLabel("Title").inputValue()).toBe("Renamed");
    expect(await comment.inputValue()).toBe("Half a thought");

    await his.go("project/memory");
    await his.click("Write the memory");
    await his.page.keyboard.type("Use tabs");
    await his.click("Save");
    await hers.page.getByRole("link", { name: "Project" }).click();
    await hers.page.getByRole("link", { name: "Memory" }).click();
    await hers.sees(/This text, by .*Bob/);
    await bob.client.memory.edit({ append: "And spaces" });
    await hers.sees("And spaces");
    expect(await hers.button("Approve").isDisabled()).toBe(true);
    await hers.click(/I have read it again/);
    await hers.click("Approve");
    await eventually(() => alice.client.memory.show()).toMatchObject({
      memory: { text: expect.stringContaining("Use tabs"), needs_approval: false },
    });
  });

  test("invites, changes a role, pairs a device and removes a member", async () => {
    const [alice, bob, laptop] = [await person(), await person("Bob"), await person()];
    await alice.client.projects.settings({ name: "Shop" });
    await share(alice);
    await alice.client.tasks.create({ title: "Shared" });
    const [hers, his] = await Promise.all([openBoard(alice, "project"), openBoard(bob, "tasks")]);
    const code = async () => (await hers.page.locator("dialog pre").textContent()).split(" ").at(-1);

    await hers.click("Invite");
    await hers.choose("Viewer");
    await his.click(/^Project: /);
    await his.choose("Join");
    await his.page.getByLabel("Invitation code").fill(await hers.page.locator("dialog pre").textContent());
    await his.click("Join");
    await his.click("Done");
    await hers.button("Role of Bob: viewer").waitFor();
    await his.click(/^Project: /);
    await his.choose("Shop");
    await his.sees("You are a viewer");
    expect(await his.card("Shared").getAttribute("draggable")).toBe("false");
    await his.card("Shared").click();
    await his.sees("created it");
    expect(await his.page.getByRole("main").getByRole("button").allInnerTexts()).toEqual([
      "Follow",
      "Copy for another AI",
    ]);

    await hers.click("Role of Bob: viewer");
    await hers.choose("Member");
    await his.button("Comment").waitFor();
    await hers.click("Remove Bob");
    await hers.click("Remove");
    await his.sees("You are no longer a member of this project");

    await hers.page.getByRole("link", { name: "Devices" }).click();
    await hers.click("Add a device");
    await laptop.client.login(await code(), { name: "laptop", wait: true });
    await hers.click("Remove laptop");
    await hers.click("Remove");
    await eventually(async () => (await alice.client.devices.list()).devices.length).toBe(1);
  });

  test("shows who has yet to confirm a removal, until they have", async () => {
    const alice = await person();
    await share(alice);
    const bob = await invite(alice, "Bob");
    await alice.client.tokens.create({ name: "ci" });
    await alice.client.tokens.revoke("ci");
    const hers = await openBoard(alice, "project/members");
    await hers.sees(/ci was removed on/);
    await hers.sees("Not yet");
    await audit(hers, "confirmations");

    await bob.client.sync();
    await bob.client.tasks.create({ title: "News" });
    await hers.sees("Every device has confirmed that.");
  });

  test("withdraws a leaked code, admits an owner by their code, and links no repository", async () => {
    need("git");
    const [alice, bob, eve] = [await person(), await person("Bob"), await person("Eve")];
    await alice.client.projects.settings({ name: "Shop" });
    await share(alice);
    execFileSync("git", ["init", "-q"], { cwd: bob.cwd });
    const [hers, his] = await Promise.all([openBoard(alice, "project"), openBoard(bob, "tasks")]);
    await eve.client.projects.join((await alice.client.projects.invite()).code);
    await hers.sees("answered by “Eve”");
    await audit(hers, "invitations");
    await hers.click("Withdraw");

    await hers.click("Invite");
    await hers.choose("Owner");
    await his.click(/^Project: /);
    await his.choose("Join");
    await his.page.getByLabel("Invitation code").fill(await hers.page.locator("dialog pre").textContent());
    await his.click("Join");
    const shown = await his.page.locator("dialog pre").textContent();
    await his.click("Done");
    await hers.click("Done");
    await hers.click("Admit");
    await hers.page.getByLabel("Their code").fill(shown);
    await hers.click("Admit");
    await hers.button("Role of Bob: owner").waitFor();
    await his.sees("You have joined Shop");
    await his.click(/^Project: /);
    await his.choose("New project");
    await his.page.getByLabel("Name").fill("Notes");
    await his.click("Create");
    await his.button("Project: Notes").waitFor();

    await bob.text(["tasks", "create", "Private"]);
    expect((await bob.json(["whoami"])).project.name).toBe("default");
    expect((await alice.client.tasks.list()).tasks).toEqual([]);
    expect((await alice.client.projects.members()).members.map(({ name }) => name)).toEqual(["Alice", "Bob"]);
  });

  test("is told of an outage, a queue, a relay that lost history and a board that has stopped", async () => {
    const alice = await person();
    const relay = await share(alice);
    await alice.client.tasks.create({ title: "Kept" });
    const board = await openBoard(alice, "tasks");
    const { page, sees, card, click } = board;
    async function restart(database) {
      const again = await serveRelay({ database, port: Number(new URL(relay.url).port) });
      onTestFinished(() => void again.child.kill("SIGKILL"));
      return again;
    }

    await relay.stop();
    await sees("The relay is out of reach");
    await click("New task");
    await page.keyboard.type("Written offline");
    await click("Create task");
    await sees("1 change queued");
    await sees("Queued", card("Written offline"));
    await audit(board, "offline");
    await expect(alice.client.sync({ setAside: true })).rejects.toMatchObject({ code: "RELAY_UNREACHABLE" });
    await sees("1 queued change could not be applied");
    const back = await restart(relay.database);
    await sees("Changes not applied", page.getByRole("navigation", { name: "Main" }));
    await page.getByRole("link", { name: "Review" }).click();
    await sees("Written offline");
    await click("Try again");
    await page.getByRole("link", { name: "Tasks", exact: true }).click();
    await sees("TASK-2", card("Written offline"));
    await page.getByText("The relay is out of reach").waitFor({ state: "hidden" });

    await back.stop();
    await restart(undefined);
    await sees("failed verification");
    await page.reload();
    await card("Kept").waitFor();

    await board.server.stop();
    await sees("The board is disconnected");
    const next = await serveBoard(alice, new URL(board.origin).port);
    await page.reload();
    await sees("This page has no key");
    await page.goto(`${page.url()}#key=${next.secret}`);
    await card("Kept").waitFor();
  });
});
