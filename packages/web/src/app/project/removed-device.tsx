import type { JSX } from "preact";
import { can } from "../data/connection.ts";
import { act, useQuery } from "../data/query.ts";
import { openDialog } from "../ui/dialog.tsx";
import { Entry } from "../ui/entry.tsx";
import { dotted, inWords, unhidden } from "../ui/format.ts";
import { NeedsComputer } from "../ui/needs-computer.tsx";
import { Button, Problem } from "../ui/parts.tsx";

const LISTED = 100;
const TITLE = "What a removed device wrote";

function Removal({ names, close }: { names: string[]; close(): void }): JSX.Element {
  const { data, error } = useQuery("devices.removed", { names });
  const devices = data?.devices ?? [];
  const held = devices.flatMap((device) => device.held);
  const decide = async (verdict: "devices.vouch" | "devices.distrust") => (await act(verdict, { names })) && close();
  return (
    <div class="dialog-body">
      <h2>{TITLE}</h2>
      <Problem error={error} />
      {data && (
        <p>
          Text from {devices.map(({ name }) => name).join(", ") || "it"} needs approval before it reaches an agent, and
          its schedules and webhooks are paused. Vouch for it only if nobody else ever had it.
        </p>
      )}
      <ul class="rows">
        {held.slice(0, LISTED).map(({ project, kind, id, title }, index) => (
          <Entry key={index} title={unhidden(title)} note={dotted(inWords(kind), id, project)} clip />
        ))}
      </ul>
      {held.length > LISTED && <p class="muted">And {held.length - LISTED} more.</p>}
      <NeedsComputer operation="devices.vouch" to="decide this" />
      <footer>
        <Button class="ghost" onClick={() => close()}>
          Later
        </Button>
        {can("devices.vouch") && (
          <>
            <Button disabled={!data} onClick={() => decide("devices.distrust")}>
              Keep on hold
            </Button>
            <Button disabled={!data} onClick={() => decide("devices.vouch")}>
              Vouch for all
            </Button>
          </>
        )}
      </footer>
    </div>
  );
}

/** Lists what removed devices have on hold, and asks whether they were only retired. */
export function reviewRemoval(deviceIds: string[]): void {
  void openDialog({ label: TITLE }, (close) => <Removal names={deviceIds} close={close} />);
}
