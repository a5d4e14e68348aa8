import { expect, test } from "vitest";
import { newUser } from "./support/cli.ts";

test.for([
  ["tasks list --limit 1.5", "--limit must be a whole number, not 1.5."],
  ["tasks edit 1 --title A --if-version 0", "--if-version must be at least 1, not 0."],
  ["tasks criteria check 1 2 0", "The NUMBER must be at least 1, not 0."],
  ["tasks activity add 1", "--message is required."],
])("%s says: %s", async ([command, message]) => {
  expect(await newUser().error(command.split(" "))).toMatchObject({ code: "USAGE", message });
});

test("the password in a relay's address is not repeated", async () => {
  const { message } = await newUser().error(["relay", "use", "https://me:hunter2@relay.test"]);

  expect(message).toContain("no password");
  expect(message).not.toContain("hunter2");
});
