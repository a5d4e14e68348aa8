import { deviceNames, memberName, type ProjectView, type Session } from "@openmates/sdk";

export type DeviceNamer = (view: ProjectView, device: { id: string; account: string }) => Promise<string>;

/** Makes the function that names a device. Only its own account knows what it was called. */
export async function deviceNamer(session: Session): Promise<DeviceNamer> {
  const own = await deviceNames(session);
  return async (view, { id, account }) =>
    own.get(id) ?? `${await memberName(view, account)}'s device ${id.slice(0, 8)}`;
}
