import { type ClientOf, createClient, Session } from "@openmates/sdk";
import type { Operations } from "./operations.ts";
import type { ClientOptions } from "./options.ts";
import { openServices } from "./services.ts";

export type Client = ClientOf<Operations>;

/** Opens this computer's identity and replica, and makes them on first use. Close the session when done. */
export async function openSession(options?: ClientOptions): Promise<Session> {
  const services = await openServices(options);
  try {
    return await Session.open(services);
  } catch (error) {
    await services.store.close();
    throw error;
  }
}

/** Opens the same identity and projects as the CLI, with a method for each command. Close the client when done. */
export async function openClient(options?: ClientOptions): Promise<Client> {
  const { operations } = await import("./operations.ts");
  return createClient(await openSession(options), operations);
}
