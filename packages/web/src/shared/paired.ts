import type { DeviceInfo } from "@openmates/sdk";

/** The browser that this computer has admitted since it made a pairing code, if there is one. */
export function pairedBrowser(devices: DeviceInfo[], pairing: { created_at: number }): DeviceInfo | undefined {
  const own = devices.find(({ current }) => current)?.device_id;
  return devices.findLast(
    ({ browser, added_by, added_at }) => browser && added_by === own && (added_at ?? 0) >= pairing.created_at,
  );
}
