import type { JSX } from "preact";
import { HEAD_STATES, RELAY_HEADS, WHY_WAITING } from "../../shared/heads.ts";
import type { OutputOf } from "../data/connection.ts";
import { useQuery } from "../data/query.ts";
import { Entry } from "../ui/entry.tsx";
import { dayAndTime } from "../ui/format.ts";
import { Note, Problem, Section } from "../ui/parts.tsx";

type DeviceHead = OutputOf<"projects.heads">["devices"][number];

/** A confirmation is not in the log, so nothing announces it. */
const POLL_MS = 10_000;
const TONES: Record<DeviceHead["state"], string> = { confirmed: "good", waiting: "warn", disputed: "bad" };

function Device({ name, device_id, entry, state }: DeviceHead): JSX.Element {
  const note = (
    <>
      Device <span class="mono">{device_id.slice(0, 8)}</span> ·{" "}
      {entry === null ? "has signed for nothing yet" : `has signed up to entry ${entry.toLocaleString()}`}
    </>
  );
  return (
    <Entry title={name} note={note}>
      <span class={`chip ${TONES[state]}`}>{HEAD_STATES[state]}</span>
    </Entry>
  );
}

/** Which devices have taken in the last removal. A relay could hide it from the others. */
export function Confirmations(): JSX.Element | null {
  const { data, error } = useQuery("projects.heads", {}, { every: POLL_MS, lazy: true });
  const others = data?.devices.filter(({ current }) => !current) ?? [];
  const open = others.filter(({ state }) => state !== "confirmed");
  if (!data || (data.removal ? others : open).length === 0) return null;
  const { removal, relay } = data;
  const who = removal && (removal.kind === "device" ? `A device of ${removal.name}` : removal.name);
  return (
    <Section title={removal ? "Who knows of the last removal" : "Disputed history"}>
      <Problem error={error} />
      {removal && (
        <p class="muted">
          {who} was removed on {dayAndTime(removal.removed_at)}, in entry {removal.entry.toLocaleString()}.{" "}
          {open.length === 0 ? "Every device has confirmed that." : WHY_WAITING}
        </p>
      )}
      {open.length > 0 && <Note tone="note" text={RELAY_HEADS[relay]} />}
      <ul class="rows">
        {[...open, ...others.filter(({ state }) => state === "confirmed")].map((device) => (
          <Device key={device.device_id} {...device} />
        ))}
      </ul>
    </Section>
  );
}
