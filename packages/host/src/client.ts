import { type ClientOf, createClient } from "@openmates/sdk";
import type { Operations } from "./operations.ts";
import { openSession } from "./session/open.ts";
import type { ClientOptions } from "./session/options.ts";

/** A method for each operation. */
export type Client = ClientOf<Operations>;

/** Opens the same identity and projects as the CLI, with a method for each command. Close the client when done. */
export async function openClient(options?: ClientOptions): Promise<Client> {
  const { operations } = await import("./operations.ts");
  return createClient(await openSession(options), operations);
}
