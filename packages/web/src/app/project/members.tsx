import { ROLES, type Role } from "@openmates/protocol/vocabulary";
import type { MemberInfo } from "@openmates/sdk";
import { ChevronDown, Mail, Pencil, UserRoundPlus } from "lucide-preact";
import type { JSX } from "preact";
import { isOwner, project } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { askForm, confirmLoss } from "../ui/dialog.tsx";
import { Input } from "../ui/form.tsx";
import { counted, dayAndTime, inWords } from "../ui/format.ts";
import { NeedsComputer } from "../ui/needs-computer.tsx";
import { Button, IconButton, Initial, Problem, Section } from "../ui/parts.tsx";
import { pick } from "../ui/picker.tsx";
import { admit } from "./admit.tsx";
import { Confirmations } from "./confirmations.tsx";
import { showInvitation } from "./invitation.ts";
import { LocalOnly } from "./local-only.tsx";

const ROLE_NOTES: Record<Role, string> = {
  owner: "Manages members",
  member: "Works and approves",
  agent: "Cannot approve",
  viewer: "Only reads",
};

function pickRole(anchor: Element, chosen?: Role): Promise<Role | undefined> {
  const roles = chosen ? ROLES : ROLES.toSorted((a, b) => Number(b === "member") - Number(a === "member"));
  const useOptions = () =>
    roles.map((role) => ({ value: role, label: inWords(role), hint: ROLE_NOTES[role], checked: role === chosen }));
  return pick({ label: "Role", anchor, useOptions });
}

async function invite(anchor: Element): Promise<void> {
  const role = await pickRole(anchor);
  if (role) await showInvitation({ role });
}

async function remove({ account_id: member, name, you }: MemberInfo): Promise<void> {
  const text =
    "The project gets a new key, so nothing written from now on can be read with the old one. What was read already stays readable.";
  const chats = you ? " Your chats about it are erased from this computer." : "";
  if (!(await confirmLoss(you ? "Leave this project?" : `Remove ${name}?`, text + chats))) return;
  await (you ? act("projects.leave", {}) : act("projects.remove", { member }));
}

function rename(current: string): Promise<unknown> {
  const fields = <Input label="Your name" name="name" defaultValue={current} required />;
  const form = { title: "Change your name", text: "It changes in all your projects.", fields, action: "Save" };
  return askForm(form, ({ name = "" }) => act("rename", { name, project: undefined }));
}

function devicesOf({ devices, browsers }: MemberInfo): string {
  if (browsers === 0) return counted(devices, "device");
  return [devices > browsers && counted(devices - browsers, "device"), counted(browsers, "browser")]
    .filter(Boolean)
    .join(" and ");
}

function Member({ member, alone }: { member: MemberInfo; alone: boolean }): JSX.Element {
  const { account_id, name, role, you, devices, browsers, expires_at: expires } = member;
  async function changeRole(anchor: Element): Promise<void> {
    const chosen = await pickRole(anchor, role);
    if (chosen && chosen !== role) await act("projects.role", { member: account_id, role: chosen });
  }
  return (
    <li class="entry">
      <Initial name={name} />
      <span class="grow">
        <strong class="clip">
          {name} {you && <span class="muted">(you)</span>}
        </strong>
        <span class="muted clip">
          {expires ? `A token, until ${dayAndTime(expires)}` : devicesOf(member)} ·{" "}
          <span class="mono">{account_id.slice(0, 8)}</span>
        </span>
      </span>
      {you && !expires && <IconButton icon={Pencil} label="Change your name" onClick={() => rename(name)} />}
      {isOwner.value && devices === browsers && (
        <Button
          class="small ghost"
          label={`New browser for ${name}`}
          onClick={() => showInvitation({ replace: account_id })}
        >
          New browser
        </Button>
      )}
      {isOwner.value && !alone ? (
        <Button class="small" label={`Role of ${name}: ${role}`} onClick={changeRole}>
          {inWords(role)} <ChevronDown />
        </Button>
      ) : (
        <span class="chip">{inWords(role)}</span>
      )}
      {(you || isOwner.value) && !alone && (
        <Button class="small ghost even" label={you ? "Leave" : `Remove ${name}`} onClick={() => remove(member)}>
          {you ? "Leave" : "Remove"}
        </Button>
      )}
    </li>
  );
}

/** @param always - Show the section even when it is empty. */
function Invitations({ always }: { always: boolean }): JSX.Element | null {
  const { invites = [] } = useQuery("projects.invites", {}, { every: 3000 }).data ?? {};
  if (!always && invites.length === 0) return null;
  return (
    <Section title="Open invitations" count={invites.length}>
      <ul
        class="rows"
        data-empty="None. Whoever answers an invitation is let in while its code is on show. After that, admit them here."
      >
        {invites.map(({ invite_id, role, expires_at, answered_by }) => (
          <li key={invite_id} class="entry">
            <Mail class="muted" />
            <span class="grow">
              <strong>{role ? inWords(role) : "A device of yours"}</strong>
              <span class="muted clip">
                Until {dayAndTime(expires_at)}
                {answered_by && ` · answered by “${answered_by}”`}
              </span>
            </span>
            {answered_by && (
              <Button class="small" onClick={() => admit(invite_id, role)}>
                Admit
              </Button>
            )}
            <Button class="small ghost" onClick={() => act("projects.invites", { revoke: invite_id })}>
              Withdraw
            </Button>
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function Members(): JSX.Element {
  const { data, error } = useQuery("projects.members", {});
  const isLocal = project.value?.relay === "embedded";
  const actions = isOwner.value && !isLocal && (
    <Button class="small primary" icon={UserRoundPlus} onClick={invite}>
      Invite
    </Button>
  );
  return (
    <>
      <Section title="Members" count={data?.members.length} actions={actions}>
        <Problem error={error} />
        <ul class="rows">
          {data?.members.map((member) => (
            <Member key={member.account_id} member={member} alone={data.members.length === 1} />
          ))}
        </ul>
      </Section>
      <NeedsComputer operation="projects.invite" to="invite or remove a member, or change a role" />
      {isLocal && <LocalOnly goal="invite someone" project={project.value?.name} />}
      {!isLocal && <Confirmations />}
      <Invitations always={isOwner.value && !isLocal} />
    </>
  );
}
