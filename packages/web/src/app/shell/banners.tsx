import type { Progress, ProjectInfo, WaitingAnswer } from "@openmates/sdk";
import { CloudOff, Eye, ShieldAlert, Unplug, UserRoundPlus } from "lucide-preact";
import type { JSX } from "preact";
import { stepIn } from "../data/advice.ts";
import { answers, can, connectionState, projectStates, thisDevice } from "../data/connection.ts";
import { pathTo, project, projects } from "../data/projects.ts";
import { act } from "../data/query.ts";
import { route } from "../data/route.ts";
import { useSync } from "../data/sync.ts";
import { admit } from "../project/admit.tsx";
import { counted } from "../ui/format.ts";
import { Message } from "../ui/message.tsx";
import { Button, Callout, Note } from "../ui/parts.tsx";

function Fault({ project_id, name, role }: ProjectInfo): JSX.Element | null {
  const fault = projectStates.value[project_id]?.fault;
  // Having left is no fault.
  if (!fault || (!role && fault.code !== "INTEGRITY_ERROR")) return null;
  const headline =
    fault.code === "INTEGRITY_ERROR" ? `The relay's copy of ${name} failed verification.` : `${name} is not syncing.`;
  return (
    <Callout tone="bad" icon={ShieldAlert}>
      <strong>{headline}</strong> You are seeing the last verified state.{" "}
      <Message text={fault.message} next={stepIn(name, fault.next)} />
    </Callout>
  );
}

function ShutOut({ reason }: { reason: string }): JSX.Element {
  const { project_id: name = "", archived } = project.value ?? {};
  const archive = !archived &&
    can("projects.archive") && { label: "Archive it", run: () => act("projects.archive", { name }) };
  return (
    <Callout tone="note" icon={Eye} action={archive}>
      {reason} This is the project as it was until then, and is read-only.
    </Callout>
  );
}

function progressText({ label, done, total }: Progress): string {
  return `${label}: ${total > 0 ? `${Math.floor((100 * done) / total)}%` : done}`;
}

function Answered({ invite_id, role, answered_by, log }: WaitingAnswer): JSX.Element {
  const name = projects.value?.find(({ project_id }) => project_id === log)?.name;
  const actions = (
    <>
      <Button class="small primary" label={`Admit ${answered_by}`} onClick={() => admit(invite_id, role)}>
        Admit
      </Button>
      <Button
        class="small ghost"
        label={`Refuse ${answered_by}`}
        onClick={() => act("projects.invites", { revoke: invite_id })}
      >
        Refuse
      </Button>
    </>
  );
  return (
    <Callout tone="note" icon={UserRoundPlus} actions={actions}>
      Someone called <strong>{answered_by}</strong>{" "}
      {role ? `asks to join ${name} as ${role}.` : "asks to be one of your devices."}
    </Callout>
  );
}

/** States that the user must not miss, above every screen. */
export function Banners(): JSX.Element {
  const { project_id: id = "", role } = project.value ?? {};
  const { state, health } = useSync();
  const { queued = 0, rejected = [], shut_out, progress } = health ?? {};
  const [offline, slow] = [state === "offline", state === "slow"];
  const isViewer = role === "viewer" && route.value.project;
  const inView = projects.value?.filter(({ project_id }) => project_id === id || !route.value.project);
  return (
    <div class="banners">
      {connectionState.value !== "open" && (
        <Callout tone="bad" icon={Unplug}>
          <strong>The board is disconnected.</strong> Nothing can be saved until you run <code>openmates ui</code> and
          open its address. What you have typed is still in this tab.
        </Callout>
      )}
      {inView?.map((info) => (
        // The list of projects can hear of a removal later than this does.
        <Fault key={info.project_id} {...info} role={shut_out && info.project_id === id ? null : info.role} />
      ))}
      {answers.value.map((answer) => (
        <Answered key={answer.invite_id} {...answer} />
      ))}
      {shut_out && route.value.project && <ShutOut reason={shut_out} />}
      {(offline || slow || state === "queued" || (state === "faulty" && queued > 0)) && (
        <Callout tone="warn" icon={CloudOff} actions={queued > 0 && <a href={pathTo("project/health")}>Show</a>}>
          {offline && <strong>The relay is out of reach. </strong>}
          {slow && <strong>The relay is slow to answer. </strong>}
          {queued > 0
            ? `${counted(queued, "change")} queued on ${thisDevice()}, to be sent as soon as possible.`
            : "You can keep working. Changes are queued and sent once it answers."}
          {slow && progress && <span aria-hidden="true"> {progressText(progress)}</span>}
        </Callout>
      )}
      {rejected.length > 0 && (
        <Callout tone="warn" actions={<a href={pathTo("project/health")}>Review</a>}>
          {counted(rejected.length, "queued change")} could not be applied. The text is kept.
        </Callout>
      )}
      {isViewer && <Note tone="note" icon={Eye} text="You are a viewer, so this project is read-only." />}
    </div>
  );
}
