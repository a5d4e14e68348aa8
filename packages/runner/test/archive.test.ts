import { expect, onTestFinished, test } from "vitest";
import { until } from "../../../test/support/runner.ts";
import { scriptedComputer } from "./scripted-computer.ts";

test("a runner lets an archived project go, and takes it up again when it is back", async () => {
  const { client, folder } = await scriptedComputer();
  const stopping = new AbortController();
  let printed = "";
  const running = client.runner.start({ signal: stopping.signal, onText: (text) => (printed += text) });
  onTestFinished(() => {
    stopping.abort();
    return running.then(() => {});
  });
  await until(() => printed.includes("is up"));
  await client.projects.archive("default");
  // Once it has taken up a later project, it has seen that the first is archived.
  await client.projects.create("side");
  await client.runner.configure({ project: "side", folder });
  await until(() => printed.includes("is up for side"));
  await client.projects.unarchive("default");
  await until(() => printed.split("is up for default").length === 3);
  expect(printed).toMatch(/is up for default.*is up for side.*is up for default/s);
});
