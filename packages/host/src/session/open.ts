import type { Session } from "@openmates/sdk";
import { startSession } from "@openmates/sdk/platform";
import type { ClientOptions } from "./options.ts";
import { openServices } from "./services.ts";

/** Opens this computer's identity and replica, and makes them on first use. Close the session when done. */
export async function openSession(options?: ClientOptions): Promise<Session> {
  const services = await openServices(options);
  try {
    return await startSession(services);
  } catch (error) {
    await services.store.close();
    throw error;
  }
}
