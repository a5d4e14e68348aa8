import { onTestFinished } from "vitest";
import { testTeam } from "../../../test/support/team.ts";
import { operations } from "../../host/src/operations.ts";
import { createClient } from "../../sdk/src/index.ts";
import { FakeLinear } from "./services/linear.ts";
import { FakeNotion } from "./services/notion.ts";

export const SERVICES = [
  ["linear", FakeLinear],
  ["notion", FakeNotion],
];

export async function started(remote) {
  onTestFinished(() => remote.close());
  return remote.start();
}

/** Every bridge in the tests is added through this, so that each has its loopback server's address. */
export function addBridge(client, remote, { source = "ENG", ...options } = {}) {
  return client.bridges.add(remote.service, source, {
    apiUrl: remote.url,
    token: remote.token,
    rate: 5000,
    ...options,
  });
}

/** A device with all operations, and a clock that can be put forward. */
function computer({ session, network }, clock) {
  const client = createClient(session, operations);
  return {
    session,
    network,
    client,
    tasks: client.tasks,
    clock,
    sync: async (options = {}) => (await client.bridges.sync(options)).bridges[0],
    head: async () => (await (await session.project()).catchUp()).head.seq,
    all: async () => (await client.tasks.list({ all: true, sort: "id", full: true })).tasks,
    comments: async (id) =>
      (await client.tasks.activity.list(id)).entries.flatMap(({ kind, message }) =>
        kind === "comment" ? message : [],
      ),
  };
}

export async function team(roles) {
  const clock = { ahead: 0 };
  const devices = await testTeam(roles, { services: () => ({ now: () => Date.now() + clock.ahead }) });
  return Object.keys(roles).map((name) => computer(devices[name], clock));
}

/** An owner's computer with a bridge to `remote`. */
export async function bridged(remote, options = {}) {
  await started(remote);
  const [board] = await team({ Owner: "owner" });
  await addBridge(board.client, remote, options);
  return { ...board, remote };
}

export const said = (card) => card.comments.map(({ text }) => text.split("\n")[0]);
