import { BookOpen, Plus, SquareTerminal } from "lucide-preact";
import type { JSX } from "preact";
import { can } from "../data/connection.ts";
import { canWrite } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { confirmLoss, DialogBody, openDialog } from "../ui/dialog.tsx";
import { Entry, EntryContent } from "../ui/entry.tsx";
import { bytes, day, unhidden } from "../ui/format.ts";
import { Command } from "../ui/message.tsx";
import { Button, Callout, Empty, Problem, Section } from "../ui/parts.tsx";
import { editSkill, newSkill } from "./skill-form.tsx";

async function remove(name: string): Promise<unknown> {
  const text = "It is erased for every member. Runs that name it will wait.";
  return (await confirmLoss(`Delete ${name}?`, text)) && act("skills.delete", { name });
}

/** @param hash - The one that was listed, so that a skill which is replaced while this is open is not approved unread. */
function Details({ name, hash, close }: { name: string; hash: string; close(): void }): JSX.Element {
  const { data, error } = useQuery("skills.show", { name });
  const { skill, texts = {} } = data ?? {};
  const actions = canWrite.value && (
    <>
      <Button class="ghost" onClick={async () => (await remove(name)) && close()}>
        Delete
      </Button>
      {data && !data.skill.needs_approval && (
        <Button onClick={async () => (await editSkill(data)) && close()}>Edit</Button>
      )}
    </>
  );
  return (
    <DialogBody title={name} close={close} actions={actions}>
      <Problem error={error} />
      {skill && (
        <p class="muted">
          By {skill.author}, {day(skill.updated_at)}.
          {skill.script && ` A run executes ${skill.script} and calls no model.`}
        </p>
      )}
      {skill?.files.map(({ path, size, executable }) => (
        <div key={path} class="stack">
          <span class="mono">
            {path} · {bytes(size)}
            {executable && " · executable"}
          </span>
          <pre>{unhidden(texts[path] ?? "(not text)")}</pre>
        </div>
      ))}
      {skill?.needs_approval && can("skills.approve") && (
        <Callout tone="warn" action={{ label: "Approve", run: () => act("skills.approve", { name, hash }) }}>
          It is not used on this computer until you approve these exact files.
          {skill.has_code && " They hold code that can run as you."}
        </Callout>
      )}
    </DialogBody>
  );
}

export function Skills(): JSX.Element {
  const { data, error } = useQuery("skills.list", {});
  const { skills = [], ready_made = [] } = data ?? {};
  const open = (name: string, hash: string) =>
    void openDialog({ label: name, kind: "wide" }, (close) => <Details name={name} hash={hash} close={close} />);
  const add = canWrite.value && (
    <Button class="small primary" icon={Plus} onClick={newSkill}>
      New skill
    </Button>
  );
  return (
    <>
      <Section title="Skills" count={skills.length} actions={add}>
        <p class="muted">
          Instructions and scripts that runs are given. Share a folder that has scripts with{" "}
          <Command name="skills.add" input={{ source: null }} />.
        </p>
        <Problem error={error} />
        {data && skills.length === 0 ? (
          <Empty icon={BookOpen} title="No skills yet" />
        ) : (
          <ul class="rows">
            {skills.map(({ name, description, script, hash, needs_approval }) => (
              <li key={name}>
                <button type="button" class="entry" onClick={() => open(name, hash)}>
                  <EntryContent icon={script ? SquareTerminal : BookOpen} title={name} note={description} clip />
                  {needs_approval && can("skills.approve") && <span class="chip warn">Needs approval</span>}
                </button>
              </li>
            ))}
          </ul>
        )}
      </Section>
      {canWrite.value && ready_made.length > 0 && (
        <Section title="Ready-made">
          <ul class="rows">
            {ready_made.map(({ name, description }) => (
              <Entry key={name} title={name} note={description}>
                <Button class="small" label={`Add ${name}`} onClick={() => act("skills.add", { readyMade: name })}>
                  Add
                </Button>
              </Entry>
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}
