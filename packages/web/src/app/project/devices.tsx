import type { DeviceInfo } from "@openmates/sdk";
import { KeyRound, Laptop, Plus, Smartphone } from "lucide-preact";
import type { JSX } from "preact";
import { can, channel, inBrowser, thisDevice } from "../data/connection.ts";
import { projects } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { confirmLoss } from "../ui/dialog.tsx";
import { Kind } from "../ui/entry.tsx";
import { day, inWords } from "../ui/format.ts";
import { Command } from "../ui/message.tsx";
import { NeedsComputer } from "../ui/needs-computer.tsx";
import { Button, Callout, Problem, Section } from "../ui/parts.tsx";
import { LocalOnly } from "./local-only.tsx";
import { addProjects, pair } from "./pair.tsx";
import { reviewRemoval } from "./removed-device.tsx";

async function remove({ device_id, name }: DeviceInfo): Promise<void> {
  const text = "It loses access to all your projects, and so does any device that it added. Their keys are changed.";
  if (!(await confirmLoss(`Remove ${name}?`, text))) return;
  const removal = await act("devices.remove", { name: device_id });
  if (removal?.held.length) reviewRemoval(removal.removed.map((device) => device.device_id));
}

export function Devices(): JSX.Element {
  const { data, error } = useQuery("devices.list", {}, { lazy: true });
  const isLocal = projects.value?.every(({ relay }) => relay === "embedded") && (data?.devices.length ?? 1) === 1;
  const isRemoved = !!data && !data.devices.some(({ current }) => current);
  const add = data && !isLocal && !isRemoved && can("devices.pair") && (
    <Button class="small primary" icon={Plus} onClick={pair}>
      Add a device
    </Button>
  );
  return (
    <Section title="Your devices" count={data?.devices.length} actions={add}>
      <Problem error={error} />
      <ul class="rows">
        {data?.devices.map((device) => (
          <li key={device.device_id} class="entry">
            <Kind icon={device.browser ? Smartphone : device.kind === "device" ? Laptop : KeyRound} />
            <span class="grow">
              <strong class="clip">{device.name}</strong>
              <span class="muted">
                {device.projects && `A browser, with ${device.projects.join(", ") || "no project"} · `}
                {device.added_at && `Added ${day(device.added_at)} · `}
                <span class="mono">{device.device_id.slice(0, 8)}</span>
              </span>
            </span>
            {device.current && <span class="chip">{inWords(thisDevice())}</span>}
            {device.current && channel.signOut && (
              <Button class="small ghost" onClick={channel.signOut}>
                Sign out
              </Button>
            )}
            {!isRemoved && device.browser && can("devices.allow") && (
              <Button
                class="small ghost"
                label={`More projects for ${device.name}`}
                onClick={() => addProjects(device)}
              >
                Projects
              </Button>
            )}
            {!isRemoved && !device.current && device.kind === "device" && can("devices.remove") && (
              <Button class="small ghost" label={`Remove ${device.name}`} onClick={() => remove(device)}>
                Remove
              </Button>
            )}
          </li>
        ))}
      </ul>
      {isLocal && <LocalOnly goal="add a device" />}
      <NeedsComputer operation="devices.pair" to="add or remove a device" />
      {isRemoved && !inBrowser() && (
        <Callout tone="note" icon={Laptop}>
          This computer is no longer one of them. To use it again, run <Command name="logout" /> and pair it anew.
        </Callout>
      )}
      {!isRemoved && !inBrowser() && data?.devices.every(({ kind }) => kind === "device") && (
        <Callout tone="note" icon={KeyRound}>
          Nobody can restore your keys if you lose every device. Keep a way back with <Command name="recovery.create" />
          .
        </Callout>
      )}
    </Section>
  );
}
